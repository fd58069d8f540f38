/* Bahdanau's rule: a cell's score is v . tanh(W cell + U state). */
#ifndef ADDITIVE_ATTENTION_H
#define ADDITIVE_ATTENTION_H

#include "kernels/linear.h"

typedef struct {
    linear key, query;
    const float *score; /* v */
    int cells;
} additive_attention;

/* Once for each photo: keys is [cells][linear_stride(key)]. */
void additive_keys(const additive_attention *rule, const linear_workspace *workspace,
                   const float *grid, size_t cell_stride, float *keys);
/* One row's scores, before the softmax. `query` is U state, and is used up. */
void additive_score(const additive_attention *rule, const kernels *kernels, const float *keys,
                    float *query, float *scores);

#endif
