#include "encoder/grid.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_VALUE = 1000000, MOST_VALUES = 1 << 28 };

grid_layout grid_with_summary(int rows, int columns, int width) {
    return (grid_layout){{rows, columns, width + divide_up(width, rows * columns)}, width};
}

size_t summary_place(grid_layout layout, size_t index) {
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
        *grid = (caption_grid){.shape = shape};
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

void grid_set_origin(caption_grid *grid, const char *maker, uint64_t checksum, bool is_blank) {
    grid_origin *origin = &grid->origin;
    *origin = (grid_origin){.checksum = checksum, .is_blank = is_blank};
    /* A .npy header is one line of ASCII. */
    for (int i = 0; maker[i] && i < LONGEST_MAKER; i++)
        origin->maker[i] = (char)(maker[i] >= ' ' && maker[i] <= '~' ? maker[i] : '?');
    if (*maker)
        snprintf(grid->note, sizeof grid->note, "%s%016" PRIx64 " %s", is_blank ? "blank " : "",
                 checksum, origin->maker);
}

grid_origin read_origin(const char *note) {
    grid_origin origin = {.is_blank = strncmp(note, "blank ", 6) == 0};
    const char *digits = note + (origin.is_blank ? 6 : 0);
    if (strspn(digits, "0123456789abcdef") != 16 || digits[16] != ' ')
        return (grid_origin){0};
    origin.checksum = strtoull(digits, NULL, 16);
    snprintf(origin.maker, sizeof origin.maker, "%s", digits + 17);
    for (char *end = strchr(origin.maker, '\0'); end > origin.maker && isspace((uint8_t)end[-1]);)
        *--end = '\0';
    return origin;
}

const char *caption_grid_note(const caption_grid *grid) {
    return grid->note;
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

caption_grid *caption_grid_with_note(const caption_grid *grid, const char *note,
                                     caption_error *error) {
    caption_grid *copy = grid_alloc(grid->shape, error);
    if (!copy)
        return NULL;
    memcpy(copy->values, grid->values, grid_length(grid->shape) * sizeof *grid->values);
    grid_origin origin = read_origin(note);
    grid_set_origin(copy, origin.maker, origin.checksum, origin.is_blank);
    return copy;
}

void caption_grid_free(caption_grid *grid) {
    if (grid && grid->paused)
        grid->free_paused(grid->paused);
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
