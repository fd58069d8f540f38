#ifndef OPTIONS_H
#define OPTIONS_H

#include "decoder/decoder.h"
#include "search/language.h"

enum { MOST_TOKENS = DECODER_STEPS - 1 };

/* Words that a caption must start with. One outside the vocabulary keeps its own spelling. */
typedef struct {
    int count, word_count;
    int tokens[MOST_TOKENS];
    const char *words[MOST_TOKENS]; /* at each word's first token, and NULL at its others */
    bool is_whole_sentence;
} given_words;

typedef struct banned_word {
    const char *text;
    const struct banned_word *next;
} banned_word;

struct caption_options {
    const language *language;
    grid_shape grid;
    int beam;
    int min_words, max_words; /* 0 for the model's own */
    given_words given;
    bool *banned;                    /* [vocabulary], or NULL */
    const banned_word *banned_words; /* which pieces could spell */
    float *cell_bias;                /* [cells], or NULL */
    arena arena;
};

caption_options default_options(const language *language, grid_shape grid);
int options_min_words(const caption_options *options);
int options_max_words(const caption_options *options);

#endif
