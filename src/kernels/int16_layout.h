/* The workspace of attend_int16. A "pair" is two 16-bit numbers in one 32-bit lane. */
#ifndef INT16_LAYOUT_H
#define INT16_LAYOUT_H

#include "kernels/kernels.h"

enum { QUERY_ROWS = 6 }; /* that are answered together */

typedef struct {
    size_t width, tokens; /* padded to two of the widest vectors */
    size_t key_stride;    /* no power of two, which would crowd one set of the cache */
    int32_t *keys;        /* [width / 2][key_stride] pairs of channels */
    int32_t *values;      /* [tokens / 2][width] pairs of tokens */
    int32_t *queries;     /* [QUERY_ROWS][width / 2] pairs of channels */
    int32_t *weights;     /* [QUERY_ROWS][tokens / 2] pairs of tokens */
    float *key_steps;     /* [tokens] */
    float *value_steps;   /* [width] */
    float *products;      /* [QUERY_ROWS][the larger of tokens and width] */
} int16_layout;

int16_layout lay_out_int16(int count, int width, void *workspace);

#endif
