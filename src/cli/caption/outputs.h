/* Everything that is written from records alone, in the inputs' order. */
#ifndef OUTPUTS_H
#define OUTPUTS_H

#include "cli/caption/gallery.h"
#include "cli/caption/progress.h"
#include "cli/caption/resume.h"
#include "cli/caption/table_file.h"
#include "report/neighbours.h"

typedef struct outputs {
    const arguments *arguments;
    progress *progress;
    table table;
    char *table_folder;
    table_file output;
    gallery gallery;
    listings *listings;
    bool warned_of_splits;
} outputs;

bool outputs_open(outputs *outputs, const arguments *arguments, const inputs *inputs,
                  progress *progress);
/* `input` is NULL for a record that is only carried over. False if the run cannot go on. */
bool outputs_add(outputs *outputs, cJSON *record, const input *input);
/* Only a complete run's files take the place of earlier ones. */
bool outputs_close(outputs *outputs, bool complete, journal *journal);

#endif
