/* Opening the files that the library reads. */
#ifndef INPUT_H
#define INPUT_H

#include "base/base.h"

#include <stdio.h>

/* Opens a regular file that is not empty. Anything else is an error with `status`. */
FILE *input_open(const char *path, size_t *size, caption_status status, caption_error *error);
bool input_read(FILE *file, void *bytes, size_t size, caption_error *error);

#endif
