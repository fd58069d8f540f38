/* Tells when a picture is unlike those that a model was trained on. */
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

/* A model that has none finds every picture familiar. */
doubt_rules doubt_read(model_reader *reader, grid_layout grid, arena *arena);
/* `confidence` is the best caption's, and `share` that of the memory's best thing. */
bool is_unfamiliar(const doubt_rules *rules, const kernels *kernels, const float *grid,
                   float confidence, float share);

#endif
