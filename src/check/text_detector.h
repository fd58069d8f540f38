/* Tells from a quick captioner's grid whether a picture has prominent text in it. */
#ifndef TEXT_DETECTOR_H
#define TEXT_DETECTOR_H

#include "encoder/grid.h"
#include "model/reader.h"

typedef struct {
    grid_layout grid;
    const float *weights; /* [width + 1]: on a cell's features, then a bias; or NULL */
} text_detector;

text_detector text_detector_read(model_reader *reader, grid_layout grid, arena *arena);
bool shows_text(const text_detector *probe, const kernels *kernels, const float *grid);

#endif
