/* Reads and writes the sidecars of a run's inputs. */
#ifndef SIDECARS_H
#define SIDECARS_H

#include "cli/caption/inputs.h"
#include "cli/caption/progress.h"

void write_sidecars(const arguments *arguments, const input *input, const cJSON *record,
                    progress *progress);
/* Takes our values out of every input's XMP sidecars. Returns the exit status. */
int undo_sidecars(const arguments *arguments, const inputs *inputs);

#endif
