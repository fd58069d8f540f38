/* Covers a block with tiles. The including file defines TILE_ROWS and MULTIPLY_TILE, which is
 * inlined for each tile height so that its sums stay in registers. */

INLINE int multiply_tiles(const int8_product *product, int rows, int row, product_block block) {
    for (; row + rows <= block.end_row; row += rows)
        for (int panel = block.first_panel; panel < block.end_panel; panel++)
            MULTIPLY_TILE(product, rows, row, panel);
    return row;
}

static void multiply(const int8_product *shared, product_block block) {
    /* Private copies, which the compiler knows that no byte store can change. */
    layer layer = *shared->layer;
    int8_product product = *shared;
    product.layer = &layer;
    int row = multiply_tiles(&product, TILE_ROWS, block.first_row, block);
    if (TILE_ROWS > 4)
        row = multiply_tiles(&product, 4, row, block);
    row = multiply_tiles(&product, 3, row, block);
    row = multiply_tiles(&product, 2, row, block);
    multiply_tiles(&product, 1, row, block);
}
