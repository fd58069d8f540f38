/* Beam search with length normalisation, over several photos at once. */
#ifndef BEAM_H
#define BEAM_H

#include "decoder/decoder.h"
#include "search/options.h"

typedef struct beam_search beam_search;

/* One row's guess at its next word. */
typedef struct {
    const float *logits;
    float normaliser;
    float weight; /* the row's probability, against the best row's */
    int previous; /* the token before, or -1 */
    float previous_probability;
} word_prediction;

typedef void prediction_listener(const language *language, const word_prediction *prediction,
                                 void *data);

/* One grid to search. The search fills the last two members, or else `error`. */
typedef struct {
    const caption_grid *grid;
    const caption_options *options;
    prediction_listener *listener; /* hears every row's guess at every step; may be NULL */
    void *listener_data;
    caption_error *error;
    caption_result *result;
    retrieval found; /* it has no slots if the model has no memory of names */
} beam_task;

/* NULL when memory runs out. */
beam_search *beam_search_new(const decoder_spec *spec, const machine *machine, arena *arena);
/* Searches side by side, which reads the weights once for several tasks. */
void beam_search_tasks(beam_search *search, beam_task *tasks, int count);
/* Searches one by one, with no listener. The caller frees `results` after a failure too. */
bool beam_search_run(beam_search *search, const caption_grid *const *grids, int count,
                     const caption_options *options, caption_result **results,
                     caption_error *error);

#endif
