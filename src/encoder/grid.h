#ifndef GRID_H
#define GRID_H

#include "base/base.h"

typedef struct {
    int rows, columns, channels;
} grid_shape;

struct caption_grid {
    grid_shape shape;
    float values[];
};

static inline size_t grid_length(grid_shape shape) {
    return (size_t)shape.rows * shape.columns * shape.channels;
}

/* The values are left for the caller to fill. */
caption_grid *grid_alloc(grid_shape shape, caption_error *error);
/* Passes the grid through, or frees it if a value is too large to compute with. */
caption_grid *grid_checked(caption_grid *grid, caption_error *error);
caption_grid *npy_open(const char *path, grid_shape shape, caption_error *error);

#endif
