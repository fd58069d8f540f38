/* Tells when a model's captions should not be believed. */
#ifndef DOUBT_H
#define DOUBT_H

#include "encoder/grid.h"
#include "model/reader.h"

typedef struct {
    grid_layout grid;
    int probe_count;
    const float *probes; /* [probe_count][width + 1]: weights on the pooled grid, then a bias */
    float least_confidence, least_share;
} doubt_rules;

/* A model that has none is doubted only on a blank. */
doubt_rules doubt_read(model_reader *reader, grid_layout grid, arena *arena);
/* `confidence` is the best caption's, and `share` that of the memory's best thing. */
const char *doubt_of(const doubt_rules *rules, const kernels *kernels, const caption_grid *grid,
                     float confidence, float share);

#endif
