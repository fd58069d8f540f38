/* Covers a block of a grouped product with tiles. The including file defines GROUPED_ROWS,
 * GROUPED_PANELS and MULTIPLY_GROUPED_TILE, which is inlined for each shape. It may also define
 * MULTIPLY_FEW_ROWS, which is tried first. */

INLINE int multiply_grouped_rows(const grouped_product *product, int rows, int row, int end_row,
                                 int panels, size_t panel) {
    for (; row + rows <= end_row; row += rows) {
        grouped_tile tile = grouped_tile_at(product, rows, row, panels, panel);
        MULTIPLY_GROUPED_TILE(&tile);
    }
    return row;
}

/* The panels stay in cache while all the rows pass over them. */
INLINE int multiply_grouped_panels(const grouped_product *product, product_block block, int panels,
                                   int panel) {
    for (; panel + panels <= block.end_panel; panel += panels) {
        int row = multiply_grouped_rows(product, GROUPED_ROWS, block.first_row, block.end_row,
                                        panels, panel);
        if (GROUPED_ROWS > 2)
            row = multiply_grouped_rows(product, 2, row, block.end_row, panels, panel);
        multiply_grouped_rows(product, 1, row, block.end_row, panels, panel);
    }
    return panel;
}

static void multiply_groups(const grouped_product *product, product_block block) {
#ifdef MULTIPLY_FEW_ROWS
    if (MULTIPLY_FEW_ROWS(product, block))
        return;
#endif
    int panel = multiply_grouped_panels(product, block, GROUPED_PANELS, block.first_panel);
    multiply_grouped_panels(product, block, 1, panel);
}
