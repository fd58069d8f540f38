/* A layer applied to rows of floats, whether its weights are float or int8. */
#ifndef LINEAR_H
#define LINEAR_H

#include "kernels/kernels.h"

typedef struct {
    layer layer;
    int inputs;
    const float *weight_sums; /* int8: of each output's whole weights, to cancel an input's zero */
    lane_bounds bounds;       /* NULLs, unless linear_bound_lanes has set them */
} linear;

/* The largest of the layers that share a workspace. */
typedef struct {
    int depth, outputs;
} linear_extent;

/* Room for the rows of one product, and the machine to run it on. */
typedef struct {
    const machine *machine;
    uint8_t *bytes;
    byte_coding *codings;
    input_group *groups;
    int32_t *input_offsets, *output_offsets;
} linear_workspace;

linear linear_prepare(layer layer, int inputs, arena *arena);
/* Makes a layer of span 1 quicker on many rows, for a little of its inputs' precision. */
void linear_bound_lanes(linear *linear, arena *arena);
linear_workspace linear_workspace_new(const machine *machine, int rows, linear_extent extent,
                                      arena *arena);

static inline float *new_rows(arena *arena, size_t rows, size_t width) {
    return arena_alloc(arena, rows * width, sizeof(float));
}

/* Rows of output are this many floats apart. */
static inline size_t linear_stride(const linear *linear) {
    return round_up(linear->layer.outputs, PANEL);
}

/* For light work on so many floats. A few are done sooner than another thread could fetch them. */
static inline pool *pool_for(pool *pool, size_t floats) {
    return floats >= 8192 ? pool : NULL;
}

/* One output's real weights. */
void linear_row(const linear *linear, int output, float *weights);

/* Each int8 row has a scale of its own, so its result does not depend on its neighbours. */
void linear_apply(const linear *linear, const linear_workspace *workspace, const float *input,
                  size_t input_stride, int rows, float *output);

#endif
