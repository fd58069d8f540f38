/* Tesseract (Smith 2007), from the system's packages, loaded on first need. */
#ifndef TESSERACT_H
#define TESSERACT_H

#include "text/reading.h"

typedef struct tesseract tesseract;

typedef struct {
    int width, height;
    const uint8_t *pixels; /* [height][width] */
} gray_page;

/* How ink is told from its ground: by one threshold for the page, or by one for each part of it. */
typedef enum { THRESHOLD_GLOBAL, THRESHOLD_LOCAL } threshold_kind;

enum { TESSERACT_LONGEST_SIDE = 32000 };

/* `languages` are as in "eng+deu", or NULL for English. Fails unless all are installed. */
tesseract *tesseract_open(const char *languages, caption_error *error);
void tesseract_close(tesseract *engine);
/* Leaves every word that it finds, however unsure, in the arena. `found` gets no text. */
bool tesseract_read(tesseract *engine, const gray_page *page, threshold_kind threshold,
                    reading *found, arena *arena, caption_error *error);

#endif
