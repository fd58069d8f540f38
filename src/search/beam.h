/* Beam search with length normalisation, over several photos at once. */
#ifndef BEAM_H
#define BEAM_H

#include "decoder/decoder.h"
#include "search/doubt.h"
#include "search/options.h"

typedef struct beam_search beam_search;

/* NULL when memory runs out. */
beam_search *beam_search_new(const decoder_spec *spec, const doubt_rules *doubt,
                             const machine *machine, arena *arena);
/* `results` start as NULL; the caller frees them after a failure too. */
bool beam_search_run(beam_search *search, const caption_grid *const *grids, int count,
                     const caption_options *options, caption_result **results,
                     caption_error *error);

#endif
