/* What Hugging Face's `imagefolder` makes of a folder; see data_files.py in `datasets`. */
#ifndef HUGGING_FACE_H
#define HUGGING_FACE_H

#include <stdbool.h>

/* Whether a photo's name, below the metadata's folder, makes it guess splits. Each split then
 * takes only the files that bear its name, and so goes without our metadata. */
bool names_a_split(const char *name);
/* It opens pictures with Pillow. */
bool imagefolder_can_open(const char *name);

#endif
