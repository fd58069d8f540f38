/* Covers a block with tiles. The including file defines TILE_ROWS, TILE_PANELS and MULTIPLY_TILE,
 * which is inlined for each shape and ending, so that its sums stay in registers and it never
 * branches. */

INLINE int multiply_tiles(const int8_product *product, tile tile, int rows, int row,
                          product_block block) {
    const int8_t *first_weights = panel_at(product->layer, block.first_panel);
    size_t panel_bytes = (size_t)PANEL * product->layer->depth;
    tile.rows = rows;
    for (; row + rows <= block.end_row; row += rows) {
        UNROLLED for (int r = 0; r < rows; r++) {
            tile.inputs[r] = row_at(product->input, row + r);
            tile.outputs[r] = row_at(product->output, row + r);
            if (tile.ending == TO_BYTES_WITH_RESIDUAL)
                tile.residuals[r] = row_at(product->residual, row + r);
        }
        if (tile.ending == TO_FLOATS_BY_ROW)
            tile.codings = product->codings + row;
        /* Each tile in turn fetches one panel of the next block: its even lines, or its odd. */
        size_t turn = (row - block.first_row) / rows;
        tile.lookahead = (block.end_panel - block.first_panel + turn % TILE_PANELS) * panel_bytes +
                         turn / TILE_PANELS % 2 * GROUP_BYTES;
        const int8_t *weights = first_weights;
        size_t panel = block.first_panel, end = block.end_panel;
        tile.panels = TILE_PANELS;
        for (; panel + TILE_PANELS <= end; panel += TILE_PANELS) {
            MULTIPLY_TILE(&tile, weights, panel * PANEL);
            weights += TILE_PANELS * panel_bytes;
        }
        tile.panels = 1;
        for (; TILE_PANELS > 1 && panel < end; panel++) {
            MULTIPLY_TILE(&tile, weights, panel * PANEL);
            weights += panel_bytes;
        }
    }
    return row;
}

INLINE void multiply_block(const int8_product *product, product_block block, tile_ending ending) {
    tile tile = tile_of(product, ending);
    int row = multiply_tiles(product, tile, TILE_ROWS, block.first_row, block);
    if (TILE_ROWS > 4)
        row = multiply_tiles(product, tile, 4, row, block);
    if (ending == TO_FLOATS_BY_ROW) { /* a decoder's few rows should share one pass of weights */
        row = multiply_tiles(product, tile, 3, row, block);
        row = multiply_tiles(product, tile, 2, row, block);
    }
    multiply_tiles(product, tile, 1, row, block);
}

static void multiply(const int8_product *product, product_block block) {
    CALL_WITH_ENDING(multiply_block, product, block);
}
