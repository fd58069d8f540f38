/* A grouped product in tiles, whose totals stay in registers from the first group to the last. */

enum { STREAMED_ROWS = LANES == 16 ? 8 : 6 }; /* the most that pass over a panel together */

/* Four tiles in turn each fetch a quarter of the next panels. */
INLINE void prefetch_next_panels(const grouped_tile *tile, size_t group) {
    size_t parts = 4, step = group + tile->turn % parts * tile->groups;
    size_t bytes = (size_t)tile->panels * PANEL * SCALE_GROUP / parts;
    UNROLLED for (size_t line = 0; line < bytes; line += GROUP_BYTES) {
        prefetch(tile->weights, (parts * tile->groups + step) * bytes + line);
    }
    bytes = (size_t)tile->panels * PANEL * sizeof(float) / parts;
    UNROLLED for (size_t line = 0; line < bytes; line += GROUP_BYTES) {
        prefetch(tile->scales, (parts * tile->groups + step) * bytes + line);
    }
}

INLINE void multiply_grouped_tile(const grouped_tile *tile, bool is_streamed) {
    size_t vectors = (size_t)tile->panels * PANEL_VECTORS;
    floats totals[STREAMED_ROWS][GROUPED_VECTORS];
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            totals[r][v] = splat(0);
        }
    }
    for (size_t group = 0; group < tile->groups; group++) {
        ints sums[STREAMED_ROWS][GROUPED_VECTORS];
        if (is_streamed || tile->panels > 1)
            prefetch_along(tile, group, is_streamed ? GROUPS_TO_MEMORY : GROUPS_TO_CACHE);
        if (!is_streamed)
            prefetch_next_panels(tile, group);
        const input_group *input = tile->input + group * tile->input_stride;
        sum_group(tile, input, group, sums);
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            size_t panel = v / PANEL_VECTORS, lane = v % PANEL_VECTORS * LANES;
            floats scales =
                load(tile->scales + (panel * tile->groups + group) * PANEL + lane, LANES, 0);
            UNROLLED for (int r = 0; r < tile->rows; r++) {
                totals[r][v] += end_group(sums[r][v]) * scales * input[r].step;
            }
        }
    }
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            size_t at = v * LANES;
            store(tile->output + r * tile->output_stride + at, LANES,
                  totals[r][v] + load(tile->bias + at, LANES, 0));
        }
    }
}

INLINE void s8u7_tile(const grouped_tile *tile) {
    multiply_grouped_tile(tile, false);
}

INLINE bool streams(const grouped_product *product, product_block block, int rows) {
    if (rows > STREAMED_ROWS || block.end_row - block.first_row != rows)
        return false;
    for (int panel = block.first_panel; panel < block.end_panel; panel++) {
        grouped_tile tile = grouped_tile_at(product, rows, block.first_row, 1, panel);
        multiply_grouped_tile(&tile, true);
    }
    return true;
}

/* A decoder's few rows wait for memory, which is quickest when it is read once and in order. So
 * they all pass over one panel at a time. False if there are too many. */
static bool multiply_few_rows(const grouped_product *product, product_block block) {
    return streams(product, block, 1) || streams(product, block, 2) || streams(product, block, 3) ||
           streams(product, block, 4) || streams(product, block, 5) || streams(product, block, 6) ||
           streams(product, block, 7) || streams(product, block, 8);
}

#define MULTIPLY_GROUPED_TILE s8u7_tile
#define MULTIPLY_FEW_ROWS multiply_few_rows
#include "kernels/grouped_loop.h"
