/* Reads the print in a picture, trying other sizes, thresholds and turns while it is unsure. */
#ifndef RECOGNISE_H
#define RECOGNISE_H

#include "kernels/pool.h"
#include "text/reading.h"

typedef struct {
    const char *languages; /* as in "eng+deu", or NULL for English */
    const float *region;   /* x, y, width and height, from 0 to 1; NULL for the whole picture */
    bool tries_once;
    pool *pool;           /* whose pacer may stop the reading, or NULL */
    caption_cache *cache; /* or NULL */
} recognition;

/* The reading lies in the arena. NULL after a failure. */
const reading *recognise(const caption_image *image, const recognition *wanted, arena *arena,
                         caption_error *error);

#endif
