/* Tells from a quick captioner's grid whether a picture has prominent writing in it. */
#ifndef WRITING_H
#define WRITING_H

#include "encoder/grid.h"
#include "model/reader.h"

typedef struct {
    grid_layout grid;
    const float
        *weights; /* [width + 1]: on a cell's features, then a bias; NULL if there is none */
} writing_probe;

writing_probe writing_probe_read(model_reader *reader, grid_layout grid, arena *arena);
bool shows_writing(const writing_probe *probe, const kernels *kernels, const float *grid);

#endif
