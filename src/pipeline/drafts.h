/* Has each kind of model write about a few pictures, side by side where they share a model. */
#ifndef PIPELINE_DRAFTS_H
#define PIPELINE_DRAFTS_H

#include "pipeline/picture.h"

/* Searches each picture's quick grid with `options[i]`, or passes over it if that is NULL. Leaves
 * the quick attempt's result and kind, and the picture's tags. */
void draft_quickly(picture *pictures, const caption_options *const *options, int count);
/* For each picture that has a language attempt, leaves its kind, and its result or else drafts. */
void draft_with_language_model(picture *pictures, int count);

#endif
