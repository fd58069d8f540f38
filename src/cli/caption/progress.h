/* The progress line on a terminal, and the closing count. */
#ifndef PROGRESS_H
#define PROGRESS_H

#include "report/text.h"

typedef struct progress {
    size_t total, captioned, reused, failed;
    size_t skipped, unreadable, carried, gone, kept_sidecars, held_back, failed_writes;
    size_t blank, mismatched, unfamiliar;
    bool wants_better_model; /* one that can be pulled would know more of these pictures */
    bool used_replaced_model;
    bool is_live;
    double started, drawn;
} progress;

void progress_start(progress *progress, bool wanted);
void progress_draw(progress *progress);
void progress_clear(progress *progress);
void progress_summarise(const progress *progress);

#endif
