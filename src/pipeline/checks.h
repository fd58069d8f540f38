/* One part proposes and another checks: a model with a text tower judges captions and tags. */
#ifndef PIPELINE_CHECKS_H
#define PIPELINE_CHECKS_H

#include "pipeline/picture.h"

/* That of a context whose model has a text tower, made on first need. */
matcher *matcher_of(caption_context *context, caption_error *error);
/* Gives the picture its `target`, if a model that can check it is installed, and has that model
 * weigh its tags. Does nothing a second time. */
void prepare_checks(caption_context *context, picture *picture);
/* Gives the attempt's text its logit, unless it has one or cannot have one. */
void check_attempt(picture *picture, attempt *attempt);
/* Whether the language model's text is checked, and may be cut or passed over, before the caller
 * gets it. Its sentence about a plain photo is not, if that model was asked for by name, so that
 * the words can be shown as they come. */
bool is_drafted(const picture *picture);
/* Leaves the best of the language model's drafts as its result, or drops that model's attempt if
 * the quick caption is better still. */
void choose_draft(picture *picture);

#endif
