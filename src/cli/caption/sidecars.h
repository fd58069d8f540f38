/* Reads and writes the sidecars of a run's inputs. */
#ifndef SIDECARS_H
#define SIDECARS_H

#include "cli/caption/inputs.h"
#include "cli/caption/progress.h"
#include "report/sidecar_files.h"

photo_place place_of(const arguments *arguments, const input *input, listings *listings);
/* A caption that is held back is not written, but the photo's XMP sidecars are still kept up. */
void write_sidecars(const arguments *arguments, const input *input, const cJSON *record,
                    listings *listings, progress *progress);
/* Takes our values out of every input's XMP sidecars, or of an input that is one. Returns the exit
 * status. */
int undo_sidecars(const arguments *arguments, const inputs *inputs);

#endif
