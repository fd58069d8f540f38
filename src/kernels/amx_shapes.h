/* The shapes of AMX's registers. A kernel sets them whenever it starts, and puts back those that it
 * found, since another library in the thread may set its own only once. */
#ifndef AMX_SHAPES_H
#define AMX_SHAPES_H

#include "kernels/amx_tiles.h"
#include "kernels/kernels.h"

enum { AMX_LINES = 16, AMX_BYTES = 64, AMX_REGISTERS = 8, FIRST_INPUT = 4, FIRST_PANEL = 6 };

/* As LDTILECFG reads it. */
typedef struct {
    uint8_t palette, reserved[15];
    uint16_t bytes[16];
    uint8_t lines[16];
} tile_shapes;

/* Registers 0 to 3 hold sums, 4 and 5 rows of input, and 6 and 7 panels. Returns the shapes to put
 * back. */
static inline tile_shapes shape_tiles(int rows, int depth) {
    tile_shapes shapes = {.palette = 1}, found = {0};
    for (int i = 0; i < AMX_REGISTERS; i++) {
        shapes.bytes[i] = (uint16_t)(i >= FIRST_INPUT && i < FIRST_PANEL ? depth : AMX_BYTES);
        shapes.lines[i] = (uint8_t)(i < FIRST_PANEL ? rows : depth / 4);
    }
    READ_TILE_SHAPES(found);
    CONFIGURE_TILES(shapes);
    return found;
}

#endif
