/* What a run does with captions that should not be believed. */
#ifndef DOUBTS_H
#define DOUBTS_H

#include "cli/caption/arguments.h"
#include "cli/caption/progress.h"

/* Below --min-confidence. */
bool is_unconfident(const cJSON *record, const arguments *arguments);
/* From sidecars, or from whatever else the run writes. */
bool is_held_back(const cJSON *record, const arguments *arguments);
/* From tables, heatmaps and the viewer. Beside sidecars or hf rows these stay whole, so that what
 * was held back can be reviewed. */
bool is_left_out(const cJSON *record, const arguments *arguments);

/* Counts any doubt, and tells of it and of any warning where the output cannot. */
void note_doubt(const cJSON *record, const char *path, const arguments *arguments,
                progress *progress);
void suggest_better_model(const progress *progress);

#endif
