/* A language model as a whole: its parts, how it is asked, and the styles of its answers. */
#ifndef CHAT_H
#define CHAT_H

#include "decoder/readout.h"
#include "generate/guess.h"
#include "generate/template.h"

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
    quotation_spec quotation;
    bpe tokenizer;
    chat_template template;
    usual_prose prose;
    int end_token;
    style_spec styles[STYLE_COUNT];
    /* Lower-case words between spaces. */
    const char *preambles, *function_words, *dangling;
    /* If not 0, there are no rules, and it writes this many of its likeliest tokens. */
    int plain_tokens;
} chat_spec;

bool is_language_model(const model_file *file);
/* NULL if the reader or the arena has failed. */
const chat_spec *chat_read(model_reader *reader, grid_layout grid, arena *arena);

#endif
