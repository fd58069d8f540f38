/* Tells a picture's format from the start of its file. */
#ifndef IDENTIFY_H
#define IDENTIFY_H

#include "image/formats.h"

/* An SVG's first element may follow a long licence. */
enum { IDENTIFYING_BYTES = 1 << 14 };

typedef struct {
    const char *name;            /* NULL if it is no picture that we know of */
    bool (*read)(decoding *job); /* NULL if we can only name it */
} image_format;

/* `path` may be NULL. It serves only to name the few formats that have no signature. */
image_format identify_image(const uint8_t *bytes, size_t size, const char *path);

#endif
