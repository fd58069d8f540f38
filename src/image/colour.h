/* From a file's own colours to sRGB, through Little CMS. */
#ifndef COLOUR_H
#define COLOUR_H

#include "image/formats.h"

enum { RGB = 3, CMYK = 4 };

typedef struct {
    void *handle;       /* NULL if there is nothing to convert, or nothing to convert by */
    bool takes_16_bits; /* linear light has too few dark tones in 8 */
    bool is_kept;       /* for later pictures, so that freeing leaves it alone */
} colour_transform;

bool colour_is_stated(const colour_space *space);
/* For pixels of RGB or CMYK `colours`. What cannot be applied is noted on the job. */
colour_transform colour_transform_new(decoding *job, int colours, bool has_16_bits);
/* Three 8-bit colours may be converted in place. */
void colour_transform_apply(colour_transform transform, const void *pixels, size_t count,
                            uint8_t *rgb);
void colour_transform_free(colour_transform transform);

#endif
