/* Attention's 16-bit products in AMX, which multiplies only bytes: with a = 256 high + low, each is
 * four products of bytes, and still exact. */
#include "kernels/amx_shapes.h"
#include "kernels/int16_layout.h"

enum { QUERY_ROWS = AMX_LINES, SPLIT_PAIRS = 2 * LANES };

/* Two vectors of pairs become one of their low bytes and one of their high bytes. */
INLINE void split_pairs(int32_t *first, int32_t *second) {
    unsigned_ints a = (unsigned_ints)load_ints(first), b = (unsigned_ints)load_ints(second);
    unsigned_ints low = (a & 0x00ff00ff) | (b << 8 & 0xff00ff00);
    unsigned_ints high = (a >> 8 & 0x00ff00ff) | (b & 0xff00ff00);
    memcpy(first, &low, sizeof low);
    memcpy(second, &high, sizeof high);
}

static void prepare_table(const pair_product *product) {
    size_t stride = product->table_stride;
    for (size_t start = 0; start < product->depth; start += SPLIT_PAIRS)
        for (size_t k = start; k < start + LANES; k++)
            for (size_t column = 0; column < product->columns; column += LANES)
                split_pairs(product->table + k * stride + column,
                            product->table + (k + LANES) * stride + column);
}

static void split_rows(const pair_product *product) {
    size_t padded = round_up((int)product->depth, SPLIT_PAIRS);
    for (size_t r = 0; r < QUERY_ROWS; r++) {
        int32_t *row = product->rows + r * product->row_stride;
        if (padded > product->depth)
            memset(row + product->depth, 0, (padded - product->depth) * sizeof *row);
        for (size_t k = 0; k < padded; k += SPLIT_PAIRS)
            split_pairs(row + k, row + k + LANES);
    }
}

/* Registers 0, 1 and 2 sum the products that weigh 1, 256 and 65,536. */
INLINE void sum_split_pairs(const pair_product *product, size_t column, void *low, void *middle,
                            void *high) {
    size_t row_bytes = product->row_stride * sizeof(int32_t), stride = product->table_stride;
    ZERO_TILE(0);
    ZERO_TILE(1);
    ZERO_TILE(2);
    for (size_t k = 0; k < product->depth; k += SPLIT_PAIRS) {
        if (column == 0 || product->depth > SPLIT_PAIRS) { /* or they are still there */
            LOAD_TILE(4, product->rows + k, row_bytes);
            LOAD_TILE(5, product->rows + k + LANES, row_bytes);
        }
        STREAM_TILE(6, product->table + k * stride + column, stride * sizeof(int32_t));
        ADD_TILE_PRODUCT(uu, 0, 4, 6);
        ADD_TILE_PRODUCT(su, 1, 5, 6);
        STREAM_TILE(7, product->table + (k + LANES) * stride + column, stride * sizeof(int32_t));
        ADD_TILE_PRODUCT(ss, 2, 5, 7);
        ADD_TILE_PRODUCT(us, 1, 4, 7);
    }
    STORE_TILE(0, low);
    STORE_TILE(2, high);
    STORE_TILE(1, middle);
}

/* Each column's sums are joined while the next are multiplied. They may wrap on the way. */
static void multiply_pairs(pair_product product) {
    _Alignas(AMX_BYTES) unsigned_ints parts[2][3][QUERY_ROWS];
    split_rows(&product);
    tile_shapes found = shape_tiles(QUERY_ROWS, AMX_BYTES);
    sum_split_pairs(&product, 0, parts[0][0], parts[0][1], parts[0][2]);
    for (size_t column = 0, turn = 0; column < product.columns; column += LANES, turn ^= 1) {
        if (column + LANES < product.columns)
            sum_split_pairs(&product, column + LANES, parts[turn ^ 1][0], parts[turn ^ 1][1],
                            parts[turn ^ 1][2]);
        floats steps = load(product.steps + column, LANES, 0);
        UNROLLED for (size_t r = 0; r < QUERY_ROWS; r++) {
            unsigned_ints sums = parts[turn][0][r] + (parts[turn][1][r] << 8);
            sums += parts[turn][2][r] << 16;
            store(product.output.values + r * product.output.stride + column, LANES,
                  to_floats((ints)sums) * steps);
        }
    }
    CONFIGURE_TILES(found);
}
