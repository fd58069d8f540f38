/* The way from pictures to results, for up to MOST_PICTURES at a time. It has two halves only so
 * that caption_encode_for can stop between them. */
#ifndef PIPELINE_PIPELINE_H
#define PIPELINE_PIPELINE_H

#include "pipeline/picture.h"

/* Encodes each picture, and settles which model writes about it. */
void pipeline_look(caption_context *context, picture *pictures, int count);
/* Writes the texts that are still missing, chooses among drafts, and checks what is chosen. */
void pipeline_write(caption_context *context, picture *pictures, int count);
/* The attempt whose text the caller gets. */
attempt *chosen_attempt(picture *picture);
/* Takes that attempt's result, with all that was found out about the picture; or gives NULL. */
caption_result *pipeline_conclude(picture *picture);

#endif
