/* One head of dot-product attention. The exporter folds the scores' scale into the queries. */
#ifndef ATTENTION_H
#define ATTENTION_H

#include "kernels/kernels.h"

/* A head's keys and values. Keys are transposed, so that both of its products run along rows. */
typedef struct {
    int count, width;
    float *keys;   /* [width][head_stride(count)] */
    float *values; /* [count][width] */
} head_kv;

/* Rows of keys and of attention weights are this many floats apart. */
static inline int head_stride(int count) {
    return round_up(count, PANEL);
}

/* The floats that one head takes. */
static inline size_t head_size(int count, int width) {
    return 2 * (size_t)head_stride(count) * width;
}

/* Head number `index` of those that lie in `buffer`, which starts zeroed. */
head_kv head_at(float *buffer, int index, int count, int width);
/* Fills entries `first` to `first + rows`, from rows of keys and of values `stride` apart. */
void head_store(head_kv head, int first, int rows, const float *keys, const float *values,
                size_t stride);
/* `bias` is added to every query's scores, and may be NULL. `weights` is left holding the
 * attention, as [rows][head_stride(count)]. */
void head_attend(const kernels *kernels, head_kv head, matrix queries, int rows, const float *bias,
                 float *weights, matrix output);

#endif
