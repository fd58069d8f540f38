/* Has each kind of model write about a few pictures, side by side where they share a model. */
#ifndef PIPELINE_DRAFTS_H
#define PIPELINE_DRAFTS_H

#include "pipeline/picture.h"

/* Searches each picture's quick grid with `options[i]`, or passes over it if that is NULL. Leaves
 * the quick attempt's result and kind, and the picture's tags. */
void draft_quickly(picture *pictures, const caption_options *const *options, int count);
/* Leaves a result and a kind in the language attempt of each picture that has one. */
void draft_with_language_model(picture *pictures, int count);

#endif
