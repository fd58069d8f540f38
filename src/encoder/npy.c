#include "encoder/npy.h"

#include "kernels/kernels.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_HEADER = 4096 };

/* What follows `'key':` in the header's Python dictionary, or "". */
static const char *value_of(const char *text, const char *key) {
    const char *at = strstr(text, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " ") : "";
}

static bool parse_shape(const char *text, npy_header *header) {
    if (*text != '(')
        return false;
    snprintf(header->shape_text, sizeof header->shape_text, "%.*s", (int)strcspn(text, ")") + 1,
             text);
    for (text++; *text != ')'; header->rank++) {
        char *end;
        long size = strtol(text, &end, 10);
        if (end == text || header->rank == MAX_RANK)
            return false;
        header->shape[header->rank] = size;
        text = end + strspn(end, "L, ");
    }
    return true;
}

bool npy_read_header(FILE *file, npy_header *header, caption_error *error) {
    uint8_t start[8];
    if (fread(start, 1, sizeof start, file) != sizeof start || memcmp(start, "\x93NUMPY", 6) != 0)
        return BAD_INPUT(error, "not a NumPy .npy file");
    if (start[6] < 1 || start[6] > 3)
        return BAD_INPUT(error, ".npy format version %d is not supported", start[6]);
    uint32_t length = 0;
    char text[MAX_HEADER] = "";
    if (fread(&length, start[6] == 1 ? 2 : 4, 1, file) != 1 || length >= sizeof text ||
        fread(text, 1, length, file) != length || !parse_shape(value_of(text, "shape"), header))
        return BAD_INPUT(error, "the .npy header is truncated or corrupt");

    const char *type = value_of(text, "descr");
    type += *type != '\0'; /* the quote */
    if (!*type || type[1] != 'f' || !type[2] || !strchr("248", type[2]))
        return BAD_INPUT(error, "the grid's type is %.3s, not float16, float32 or float64", type);
    header->big_endian = type[0] == '>';
    header->item_size = type[2] - '0';
    header->fortran_order = *value_of(text, "fortran_order") == 'T';
    const char *comment = strstr(text, "} # ");
    header->origin = read_origin(comment ? comment + 4 : "");
    return true;
}

/* The distance in items between neighbouring rows, columns and channels. */
static bool find_strides(const npy_header *header, grid_shape grid, size_t strides[3]) {
    const long rows = grid.rows, columns = grid.columns, channels = grid.channels;
    const struct {
        int rank;
        long shape[3];
        int axes[3]; /* of rows, columns and channels */
    } layouts[] = {{3, {rows, columns, channels}, {0, 1, 2}},
                   {3, {channels, rows, columns}, {1, 2, 0}},
                   {2, {rows * columns, channels}, {0, 0, 1}}};
    for (int i = 0; i < COUNT_OF(layouts); i++) {
        int rank = layouts[i].rank, batch = header->rank == rank + 1 && header->shape[0] == 1;
        const long *shape = layouts[i].shape;
        if (header->rank != rank + batch ||
            memcmp(header->shape + batch, shape, rank * sizeof *shape) != 0)
            continue;
        size_t steps[3] = {0}, step = 1;
        for (int k = 0; k < rank; k++) {
            int axis = header->fortran_order ? k : rank - 1 - k;
            steps[axis] = step;
            step *= shape[axis];
        }
        for (int k = 0; k < 3; k++)
            strides[k] = steps[layouts[i].axes[k]] * (rank == 2 && k == 0 ? columns : 1);
        return true;
    }
    return false;
}

static float read_item(const uint8_t *bytes, const npy_header *header) {
    union {
        uint8_t bytes[8];
        uint16_t half;
        float single;
        double wide;
    } item = {0};
    int size = header->item_size;
    for (int i = 0; i < size; i++)
        item.bytes[i] = bytes[header->big_endian ? size - 1 - i : i];
    if (size == 2)
        return half_to_float(item.half);
    return size == 4 ? item.single : (float)item.wide;
}

static bool read_values(FILE *file, const npy_header *header, const size_t *strides,
                        caption_grid *grid, caption_error *error) {
    grid_shape shape = grid->shape;
    size_t length = grid_length(shape);
    uint8_t *items = malloc(length * header->item_size);
    if (!items)
        return OUT_OF_MEMORY(error);
    bool whole = fread(items, header->item_size, length, file) == length;
    float *value = grid->values;
    for (int row = 0; whole && row < shape.rows; row++)
        for (int column = 0; column < shape.columns; column++)
            for (int channel = 0; channel < shape.channels; channel++) {
                size_t index = row * strides[0] + column * strides[1] + channel * strides[2];
                *value++ = read_item(items + index * header->item_size, header);
            }
    free(items);
    if (!whole)
        return BAD_INPUT(error, "the .npy data ends early");
    return true;
}

bool npy_has_shape(const npy_header *header, grid_shape shape) {
    size_t strides[3];
    return find_strides(header, shape, strides);
}

caption_grid *npy_read_grid(FILE *file, const npy_header *header, grid_shape shape,
                            caption_error *error) {
    size_t strides[3];
    if (!find_strides(header, shape, strides)) {
        error_set(error, CAPTION_BAD_INPUT,
                  "the grid's shape is %s, but this model needs (%d, %d, %d)", header->shape_text,
                  shape.rows, shape.columns, shape.channels);
        return NULL;
    }
    caption_grid *grid = grid_alloc(shape, error);
    if (!grid || !read_values(file, header, strides, grid, error)) {
        free(grid);
        return NULL;
    }
    const grid_origin *origin = &header->origin;
    grid_set_origin(grid, origin->maker, origin->checksum, origin->is_blank);
    return grid_checked(grid, error);
}
