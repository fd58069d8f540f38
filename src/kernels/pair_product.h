/* Attention's 16-bit products in vectors. The including file defines add_pair_products, which adds
 * to each lane the two products of its pairs. */
#include "kernels/int16_layout.h"

enum { QUERY_ROWS = 6, PAIR_VECTORS = LANES == 16 ? 4 : 2 };

INLINE void prepare_table(const pair_product *product) {
    (void)product; /* it is read as it lies */
}

INLINE void multiply_pair_tile(const pair_product *product, size_t column, size_t vectors) {
    ints sums[QUERY_ROWS][PAIR_VECTORS] = {0};
    const int32_t *table = product->table + column;
    for (size_t k = 0; k < product->depth; k++, table += product->table_stride) {
        ints entries[PAIR_VECTORS];
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            memcpy(&entries[v], table + v * LANES, sizeof(ints));
        }
        UNROLLED for (size_t r = 0; r < QUERY_ROWS; r++) {
            ints pair = splat_int(product->rows[r * product->row_stride + k]);
            UNROLLED for (size_t v = 0; v < vectors; v++) {
                sums[r][v] = add_pair_products(sums[r][v], pair, entries[v]);
            }
        }
    }
    UNROLLED for (size_t v = 0; v < vectors; v++) {
        size_t at = column + v * LANES;
        floats steps = load(product->steps + at, LANES, 0);
        UNROLLED for (size_t r = 0; r < QUERY_ROWS; r++) {
            store(product->output.values + r * product->output.stride + at, LANES,
                  __builtin_convertvector(sums[r][v], floats) * steps);
        }
    }
}

static void multiply_pairs(pair_product product) {
    size_t column = 0, tile_columns = (size_t)PAIR_VECTORS * LANES;
    for (; column + tile_columns <= product.columns; column += tile_columns)
        multiply_pair_tile(&product, column, PAIR_VECTORS);
    for (; column < product.columns; column += LANES)
        multiply_pair_tile(&product, column, 1);
}
