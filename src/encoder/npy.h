/* Reads a grid from NumPy's format, in the layouts that people's tools save. */
#ifndef NPY_H
#define NPY_H

#include "encoder/grid.h"

#include <stdio.h>

enum { MAX_RANK = 8 };

typedef struct {
    int item_size;
    bool big_endian, fortran_order;
    int rank;
    long shape[MAX_RANK];
    char shape_text[64];
    grid_origin origin;
} npy_header;

/* `header` starts zeroed. */
bool npy_read_header(FILE *file, npy_header *header, caption_error *error);
bool npy_has_shape(const npy_header *header, grid_shape shape);
caption_grid *npy_read_grid(FILE *file, const npy_header *header, grid_shape shape,
                            caption_error *error);

#endif
