/* The int8 product in AMX's registers, where a packed panel is already a matrix operand. */
#include "kernels/amx_shapes.h"

enum { FEWEST_AMX_ROWS = 4 };

/* A register is loaded from evenly spaced lines. Lines that are not rows of the block, such as a
 * picture's border, are multiplied and ignored. */
typedef struct {
    const uint8_t *origin;
    int first_row, end_row;
    uint8_t lines[AMX_LINES]; /* of each row */
} strip;

/* The sums of two strips by two panels. They are scaled while the next square is multiplied. */
typedef struct {
    _Alignas(AMX_BYTES) ints sums[2][2][AMX_LINES];
    strip strips[2];
} square;

INLINE strip strip_at(const int8_product *product, int row, int end_row) {
    const int32_t *offsets = product->input.offsets;
    int64_t stride = offsets[1] - offsets[0], lines = MIN(AMX_LINES, product->rows);
    int64_t origin = offsets[MIN(row, end_row - 1)];
    while (origin + (lines - 1) * stride > offsets[product->rows - 1])
        origin -= stride;
    strip strip = {product->input.base + origin, row, row, {0}};
    for (int line = 0; line < lines && strip.end_row < end_row; line++)
        if (offsets[strip.end_row] == origin + line * stride)
            strip.lines[strip.end_row++ - row] = (uint8_t)line;
    return strip;
}

/* What is left to scale of a square. */
typedef struct {
    const square *square;
    int row, end_row, panels;
    size_t channel;
} backlog;

INLINE void finish_rows(const int8_product *product, tile *tile, backlog *left, int count) {
    const square *square = left->square;
    for (int end = MIN(left->row + count, left->end_row); left->row < end; left->row++) {
        int row = left->row, half = row >= square->strips[0].end_row;
        int line = square->strips[half].lines[row - square->strips[half].first_row];
        tile->outputs[0] = row_at(product->output, row);
        if (tile->ending == TO_BYTES_WITH_RESIDUAL)
            tile->residuals[0] = row_at(product->residual, row);
        if (tile->ending == TO_FLOATS_BY_ROW)
            tile->codings = product->codings + row;
        finish_panel(tile, 0, left->channel, &square->sums[half][0][line]);
        if (left->panels == 2)
            finish_panel(tile, 0, left->channel + PANEL, &square->sums[half][1][line]);
    }
}

/* A store that misses the caches holds up the tiles behind it. Bytes are too few to miss. */
INLINE void prefetch_float_outputs(const int8_product *product, backlog next) {
    for (int row = next.row; row < next.end_row; row++) {
        prefetch(row_at(product->output, row), next.channel * sizeof(float));
        prefetch(row_at(product->output, row), (next.channel + PANEL) * sizeof(float));
    }
}

INLINE void add_square(const square *square, size_t at, size_t stride, const int8_t *weights,
                       size_t next_panel) {
    LOAD_TILE(6, weights, AMX_BYTES);
    STREAM_TILE(4, square->strips[0].origin + at, stride);
    ADD_TILE_PRODUCT(us, 0, 4, 6);
    LOAD_TILE(7, weights + next_panel, AMX_BYTES);
    ADD_TILE_PRODUCT(us, 1, 4, 7);
    if (square->strips[1].first_row == square->strips[1].end_row)
        return;
    STREAM_TILE(5, square->strips[1].origin + at, stride);
    ADD_TILE_PRODUCT(us, 2, 5, 6);
    ADD_TILE_PRODUCT(us, 3, 5, 7);
}

INLINE void multiply_squares(const int8_product *shared, product_block block, tile_ending ending) {
    const int8_product product = *shared;
    tile tile = tile_of(&product, ending);
    size_t stride = product.input.offsets[1] - product.input.offsets[0];
    size_t panel_bytes = (size_t)PANEL * product.layer->depth;
    int steps = product.layer->depth / AMX_BYTES, rows_a_step = divide_up(2 * AMX_LINES, steps);
    /* The squares share the fetching of the next block's weights. */
    const int8_t *next_block = panel_at(product.layer, block.end_panel);
    int fetches =
        divide_up(2 * AMX_LINES, divide_up(block.end_row - block.first_row, 2 * AMX_LINES));
    size_t fetched = 0;
    square squares[2];
    backlog left = {0};
    for (int panel = block.first_panel, turn = 0; panel < block.end_panel; panel += 2)
        for (int row = block.first_row; row < block.end_row; row = left.end_row, turn ^= 1) {
            square *square = &squares[turn];
            square->strips[0] = strip_at(&product, row, block.end_row);
            square->strips[1] = strip_at(&product, square->strips[0].end_row, block.end_row);
            int panels = MIN(2, block.end_panel - panel);
            const int8_t *weights = panel_at(product.layer, panel);
            backlog next = {square, row, square->strips[1].end_row, panels, (size_t)panel * PANEL};
            if (ends_in_floats(ending))
                prefetch_float_outputs(&product, next);
            ZERO_TILE(0);
            ZERO_TILE(1);
            ZERO_TILE(2);
            ZERO_TILE(3);
            for (size_t segment = 0; segment < tile.segments; segment++)
                for (size_t at = 0; at < tile.segment_length; at += AMX_BYTES) {
                    add_square(square, segment * tile.segment_stride + at, stride, weights,
                               (panels - 1) * panel_bytes);
                    weights += (size_t)AMX_LINES * AMX_BYTES;
                    for (int i = 0; i < fetches; i++, fetched += AMX_BYTES)
                        prefetch(next_block, fetched);
                    finish_rows(&product, &tile, &left, rows_a_step);
                }
            STORE_TILE(0, square->sums[0][0]);
            STORE_TILE(1, square->sums[0][1]);
            STORE_TILE(2, square->sums[1][0]);
            STORE_TILE(3, square->sums[1][1]);
            left = next;
        }
    finish_rows(&product, &tile, &left, 2 * AMX_LINES);
}

static void multiply_in_amx(const int8_product *product, product_block block) {
    if (product->rows < FEWEST_AMX_ROWS || product->layer->depth / product->segments % AMX_BYTES) {
        multiply(product, block);
        return;
    }
    tile_shapes found = shape_tiles(MIN(AMX_LINES, product->rows), AMX_BYTES);
    CALL_WITH_ENDING(multiply_squares, product, block);
    CONFIGURE_TILES(found);
}
