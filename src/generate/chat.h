/* A language model as a whole: its parts, how it is asked, and the styles of its answers. */
#ifndef CHAT_H
#define CHAT_H

#include "decoder/readout.h"
#include "generate/openings.h"
#include "text/bpe.h"

enum { TILE_NAMES_A_ROW = 6 };

typedef enum { STYLE_SHORT, STYLE_LONG, STYLE_ANSWER, STYLE_COUNT } style_kind;

typedef struct {
    const char *request; /* NULL for an answer, which has the caller's */
    const char *lead;    /* a preamble that is said for the model and not shown; may be empty */
    int max_words;
    int phrase_tokens; /* a phrase this long may not come twice */
} style_spec;

typedef struct {
    int *tokens;                       /* of the words that lead up to it, and its opening mark */
    int count;                         /* 0 if the model tries none */
    float least_in_lead, least_quoted; /* the probability of each token */
} quotation_spec;

typedef struct chat_spec {
    const llama_spec *llama;
    readout_spec readout;
    opening_probe openings;
    quotation_spec quotation;
    bpe tokenizer;
    struct {
        int start, end, around_image, whole_image, first_tile;
    } controls;
    style_spec styles[STYLE_COUNT];
    /* Lower-case words between spaces. */
    const char *preambles, *function_words, *dangling;
    int plain_tokens; /* if not 0, there are no rules: it writes this many of its likeliest tokens
                       */
} chat_spec;

bool is_language_model(const model_file *file);
/* NULL if the reader or the arena has failed. */
const chat_spec *chat_read(model_reader *reader, grid_layout grid, arena *arena);

typedef struct {
    int count;
    float *embeddings; /* [count][width] */
    int *cells;        /* [count]: the image token of the whole picture that each lies in, or -1 */
} chat_prompt;

/* SmolVLM's template around the picture and a request, then any lead. False if memory runs out. */
bool chat_prompt_new(chat_prompt *prompt, const chat_spec *chat, const machine *machine,
                     const caption_grid *grid, const char *request, const char *lead, arena *arena);

#endif
