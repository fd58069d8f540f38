#include "encoder/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_VALUE = 1000000, MOST_VALUES = 1 << 28 };

grid_layout grid_with_summary(int rows, int columns, int width) {
    return (grid_layout){{rows, columns, width + divide_up(width, rows * columns)}, width};
}

static size_t summary_place(grid_layout layout, size_t index) {
    size_t slice = layout.shape.channels - layout.width;
    return index / slice * layout.shape.channels + layout.width + index % slice;
}

void grid_pack(grid_layout layout, const float *summary, const float *cells, float *grid) {
    for (size_t cell = 0; cell < (size_t)layout.shape.rows * layout.shape.columns; cell++)
        memcpy(grid + cell * layout.shape.channels, cells + cell * layout.width,
               layout.width * sizeof *grid);
    for (int i = 0; i < layout.width; i++)
        grid[summary_place(layout, i)] = summary[i];
}

void grid_summary(grid_layout layout, const float *grid, float *summary) {
    for (int i = 0; i < layout.width; i++)
        summary[i] = grid[summary_place(layout, i)];
}

caption_grid *grid_alloc(grid_shape shape, caption_error *error) {
    caption_grid *grid = malloc(sizeof *grid + grid_length(shape) * sizeof(float));
    if (grid)
        grid->shape = shape;
    else
        (void)OUT_OF_MEMORY(error);
    return grid;
}

caption_grid *grid_checked(caption_grid *grid, caption_error *error) {
    int faults = 0;
    for (size_t i = 0, length = grid_length(grid->shape); i < length; i++)
        faults += !(fabsf(grid->values[i]) <= LARGEST_VALUE);
    if (faults == 0)
        return grid;
    free(grid);
    error_set(error, CAPTION_BAD_INPUT, "the grid holds NaN, infinity or a value beyond a million");
    return NULL;
}

caption_grid *caption_grid_new(const float *values, int rows, int columns, int channels,
                               caption_error *error) {
    if (rows < 1 || columns < 1 || channels < 1 ||
        (double)rows * columns * channels > MOST_VALUES) {
        error_set(error, CAPTION_BAD_INPUT, "a grid cannot be %dx%dx%d", rows, columns, channels);
        return NULL;
    }
    caption_grid *grid = grid_alloc((grid_shape){rows, columns, channels}, error);
    if (!grid)
        return NULL;
    memcpy(grid->values, values, grid_length(grid->shape) * sizeof *values);
    return grid_checked(grid, error);
}

void caption_grid_free(caption_grid *grid) {
    free(grid);
}

int caption_grid_rows(const caption_grid *grid) {
    return grid->shape.rows;
}

int caption_grid_columns(const caption_grid *grid) {
    return grid->shape.columns;
}

int caption_grid_channels(const caption_grid *grid) {
    return grid->shape.channels;
}

const float *caption_grid_values(const caption_grid *grid) {
    return grid->values;
}
