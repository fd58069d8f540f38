/* "auto" spends time where a picture needs it (after Graves 2016): a quick captioner goes first,
 * and hands on to a language model what it is not good at. */
#ifndef PIPELINE_ROUTE_H
#define PIPELINE_ROUTE_H

#include "pipeline/picture.h"

/* Whether the picture may yet be handed on. It must have its quick grid. */
bool may_hand_on(const picture *picture);
/* Words and lengths that the caller gives say nothing of the picture, so the search that "auto"
 * judges by leaves them out. These options borrow from the caller's, and are not freed. */
caption_options options_to_judge_by(const caption_options *options);
/* Whether that search also gives the caption that the caller asked for. */
bool judging_gives_the_caption(const caption_options *options);
/* After that search. */
bool needs_language_model(const picture *picture);

#endif
