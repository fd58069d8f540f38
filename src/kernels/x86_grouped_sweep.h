/* A grouped product for AVX2, where a group's sums fill the registers. Since the totals must then
 * lie in memory, many rows can meet each group in turn, and a panel is read once and in order. */

enum { SWEPT_ROWS = 6 * GROUPED_ROWS };

typedef floats row_totals[PANEL_VECTORS];

/* Returns the first row that is left over. */
INLINE int add_group_to_rows(grouped_tile tile, size_t group, int at_once, int row,
                             row_totals *totals) {
    int end = tile.rows;
    tile.rows = at_once;
    for (; row + at_once <= end; row += at_once) {
        const input_group *input = tile.input + group * tile.input_stride + row;
        ints sums[GROUPED_ROWS][GROUPED_VECTORS];
        __asm__ volatile("" ::: "memory"); /* or the weights are hoisted, only to be spilled */
        sum_group(&tile, input, group, sums);
        UNROLLED for (int r = 0; r < at_once; r++) {
            UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
                floats scales = load(tile.scales + group * PANEL + v * LANES, LANES, 0);
                totals[row + r][v] += end_group(sums[r][v]) * scales * input[r].step;
            }
        }
    }
    return row;
}

INLINE void sweep_panel(grouped_tile tile) {
    row_totals totals[SWEPT_ROWS];
    memset(totals, 0, tile.rows * sizeof *totals);
    for (size_t group = 0; group < tile.groups; group++) {
        prefetch_along(&tile, group, GROUPS_TO_MEMORY);
        int row = add_group_to_rows(tile, group, GROUPED_ROWS, 0, totals);
        row = add_group_to_rows(tile, group, 4, row, totals);
        row = add_group_to_rows(tile, group, 2, row, totals);
        add_group_to_rows(tile, group, 1, row, totals);
    }
    for (int r = 0; r < tile.rows; r++)
        UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
            store(tile.output + r * tile.output_stride + v * LANES, LANES,
                  totals[r][v] + load(tile.bias + v * LANES, LANES, 0));
        }
}

static void multiply_groups(const grouped_product *product, product_block block) {
    for (int panel = block.first_panel; panel < block.end_panel; panel++)
        for (int row = block.first_row; row < block.end_row; row += SWEPT_ROWS) {
            int rows = MIN(SWEPT_ROWS, block.end_row - row);
            sweep_panel(grouped_tile_at(product, rows, row, 1, panel));
        }
}
