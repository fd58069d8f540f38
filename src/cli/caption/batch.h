/* One thread's work on a few inputs: from their files to their records and pictures. */
#ifndef BATCH_H
#define BATCH_H

#include "cli/caption/resume.h"

/* Enough photos for the decoder's weights to be worth fetching, and few enough to share out well.
 */
enum { BATCH_PHOTOS = 4 };

typedef struct {
    const arguments *arguments;
    const caption_model *model;
    const caption_model *translator; /* or NULL */
    const caption_options *options;
    const journal *journal;
    caption_index *index; /* to fill, or NULL */
} batch_setup;

typedef struct {
    cJSON *record;
    bool is_reused, write_failed;
} outcome;

void caption_batch(const batch_setup *setup, caption_context *context, caption_context *translating,
                   const input *inputs, int count, outcome *outcomes);

#endif
