/* The workspace of attend_int16. A "pair" is two 16-bit numbers in one 32-bit lane. */
#ifndef INT16_LAYOUT_H
#define INT16_LAYOUT_H

#include "kernels/kernels.h"

enum { MOST_QUERY_ROWS = 16 }; /* that are answered together */

typedef struct {
    size_t width, tokens; /* padded to what any set takes at once */
    /* None is a power of two, which would crowd a few sets of the cache. */
    size_t key_stride, value_stride, weight_stride, product_stride;
    int32_t *keys;      /* [width / 2][key_stride] pairs of channels */
    int32_t *values;    /* [tokens / 2][value_stride] pairs of tokens */
    int32_t *queries;   /* [rows][width / 2] pairs of channels */
    int32_t *weights;   /* [rows][weight_stride] pairs of tokens */
    float *key_steps;   /* [tokens] */
    float *value_steps; /* [width] */
    float *products;    /* [rows][product_stride] */
} int16_layout;

int16_layout lay_out_int16(int count, int width, void *workspace);

/* output[rows][columns] = rows[rows][depth] . table[depth][columns] * steps[columns]. A set may
 * rearrange the table once, and the rows each time. */
typedef struct {
    int32_t *rows, *table;
    size_t row_stride, table_stride, depth, columns;
    const float *steps;
    matrix output;
} pair_product;

#endif
