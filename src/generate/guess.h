/* Guesses at a text's next tokens, which the model can then read in the same pass as the newest
 * one. A guess is what followed the same few tokens before: in this text, in its prompt, or in a
 * sample of such prose. Guesses change only the speed. */
#ifndef GUESS_H
#define GUESS_H

#include "decoder/llama.h"
#include "generate/template.h"

enum { NO_TOKEN = -1 };

typedef struct {
    const int *tokens;
    int count;
} token_list;

/* The sample, with an index of where each token stands in it. */
typedef struct {
    int vocabulary_size; /* as a token, it stands for all the rare ones together */
    int *tokens;         /* with NO_TOKEN around each text */
    int *starts;         /* [vocabulary_size + 2], into `places` */
    int *places;
} usual_prose;

/* Each of its texts follows the `opening`. Usable unless the arena has failed. */
usual_prose usual_prose_new(const bpe *tokenizer, const template_part *opening, arena *arena);

typedef struct {
    const usual_prose *prose;
    int *tokens;    /* the likely text, the prompt, the reply, and room for a guess's ancestors */
    int *reply;     /* the caller writes that here */
    float *chances; /* [vocabulary_size], zero between uses */
    struct precedent *precedents;
    float expected; /* right guesses so far, by their chances */
    int followed;   /* the caller counts those that were right */
} guesser;

/* `likely` is UTF-8, or NULL. Usable unless the arena has failed. */
guesser guesser_new(const usual_prose *prose, const bpe *tokenizer, const char *likely,
                    token_list prompt, int most_tokens, arena *arena);

/* The chance that a guess must have to be worth reading. */
typedef struct {
    int cheap_count; /* so many need only the lower one */
    float cheap, dear;
} guess_prices;

/* For a reply that has `length` tokens, is known to go on with those that are `forced`, and has
 * `room` for so many more. */
guess_tree guess_after(guesser *guesser, int length, token_list forced, int room,
                       guess_prices prices);

#endif
