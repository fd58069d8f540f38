#ifndef PIPED_H
#define PIPED_H

#include "caption.h"

/* The bytes of a pipe, or of stdin for "-", for the caller to free. It stops early at what is no
 * picture, and caption_image_decode then says so. */
char *read_piped_photo(const char *path, size_t *size, caption_error *error);

#endif
