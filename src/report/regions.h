/* Shares a photo among several maps, and tints and outlines the part that each one wins. */
#ifndef REGIONS_H
#define REGIONS_H

#include "report/canvas.h"

enum { MOST_REGIONS = 5 };

typedef struct {
    float *levels; /* [rows][columns]; the region lies where they are positive, and highest */
    const uint8_t *colour;
    float depth; /* set to its greatest lead, or to 0 if it wins nothing */
    int x, y;    /* set to its edge, above that point */
} region;

/* Small outlying parts are left out, by lowering their levels. `line` is the outlines' width in
 * pixels. */
bool draw_regions(canvas *photo, region *regions, int count, int rows, int columns, float line,
                  caption_error *error);

#endif
