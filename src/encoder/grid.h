#ifndef GRID_H
#define GRID_H

#include "base/base.h"

typedef struct {
    int rows, columns, channels;
} grid_shape;

/* A cell's first `width` channels are its features. Any after those hold a slice of the summary, a
 * vector of the same width for the whole photo, so that one array carries all that is encoded. */
typedef struct {
    grid_shape shape;
    int width;
} grid_layout;

enum { LONGEST_MAKER = 100 };

/* What a grid's values do not tell. It is stored as "CHECKSUM NAME", after "blank " if it is. */
typedef struct {
    char maker[LONGEST_MAKER + 1]; /* the model's name, or "" if unknown */
    uint64_t checksum;
    bool is_blank;
} grid_origin;

struct caption_grid {
    grid_shape shape;
    grid_origin origin;
    char note[LONGEST_MAKER + 32];
    /* Only caption_encode_for sets these. See api/two_steps.c. */
    void *paused;
    void (*free_paused)(void *paused);
    float values[];
};

static inline int cell_count(grid_shape shape) {
    return shape.rows * shape.columns;
}

static inline size_t grid_length(grid_shape shape) {
    return (size_t)shape.rows * shape.columns * shape.channels;
}

static inline bool has_summary(grid_layout layout) {
    return layout.shape.channels > layout.width;
}

grid_layout grid_with_summary(int rows, int columns, int width);
/* Where in a grid the summary's value number `index` lies. */
size_t summary_place(grid_layout layout, size_t index);
/* `cells` is [cells][width], and `grid` starts zeroed. */
void grid_pack(grid_layout layout, const float *summary, const float *cells, float *grid);
void grid_summary(grid_layout layout, const float *grid, float *summary);

/* The values are left for the caller to fill. */
caption_grid *grid_alloc(grid_shape shape, caption_error *error);
/* Passes the grid through, or frees it if a value is too large to compute with. */
caption_grid *grid_checked(caption_grid *grid, caption_error *error);
void grid_set_origin(caption_grid *grid, const char *maker, uint64_t checksum, bool is_blank);
/* From a grid's note. Any other text gives an unknown maker. */
grid_origin read_origin(const char *note);

#endif
