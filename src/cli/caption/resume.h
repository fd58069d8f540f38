/* What --resume keeps: where the journal lives, what must match, and which records still hold. */
#ifndef RESUME_H
#define RESUME_H

#include "cli/caption/inputs.h"
#include "cli/caption/journal.h"

/* Opens the journal, if this run keeps one. Returns an exit status. */
int resume_open(journal *journal, const arguments *arguments, const caption_model *model,
                const caption_model *translator, const inputs *inputs);
/* Keeps a copy of an output that someone has edited since we wrote it. */
bool resume_protect_edits(const journal *journal, const char *output);

/* Whether a record of an earlier run still stands for this input, with the files that go with it.
 */
bool record_is_current(const cJSON *record, const char *stamp, const arguments *arguments,
                       const input *input);
/* Notes on a new record which photo it is of, and which caption it replaces. */
void note_origin(cJSON *record, const char *stamp, const cJSON *earlier);
/* Notes which pictures and grids go with a new record. */
void note_files(cJSON *record, const cJSON *earlier, const arguments *arguments);
/* Names a photo of an earlier run as it is reached from this run's folder. */
void rebase_record(cJSON *record, const char *absolute);

/* Whether -o names a file that we replace, as a device or a pipe is not. */
bool output_is_file(const arguments *arguments);
/* Gives `usual` back, or frees it and gives the installed model that began this run's journal. */
caption_model *resumed_model(const arguments *arguments, const inputs *inputs,
                             caption_model *usual);

#endif
