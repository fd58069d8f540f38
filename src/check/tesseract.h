/* Tesseract (Smith 2007), from the system's packages, loaded on first need. */
#ifndef TESSERACT_H
#define TESSERACT_H

#include "kernels/pool.h"
#include "text/reading.h"

typedef struct tesseract tesseract;

typedef struct {
    int width, height;
    const uint8_t *pixels; /* [height][width] */
} gray_page;

typedef struct {
    bool has_local_threshold; /* ink is told from its ground part by part, not once for the page */
    bool is_sparse;           /* words are looked for anywhere, and not in columns */
} page_style;

enum { TESSERACT_LONGEST_SIDE = 32000 };

/* `languages` are as in "eng+deu", or NULL for English. Fails unless all are installed. */
tesseract *tesseract_open(const char *languages, caption_error *error);
void tesseract_close(tesseract *engine);
/* Leaves every word that it finds, however unsure, in the arena. `found` gets no text. The
 * pacer of the pool, which may be NULL, is asked between lines. */
bool tesseract_read(tesseract *engine, const gray_page *page, page_style style, pool *pool,
                    reading *found, arena *arena, caption_error *error);

#endif
