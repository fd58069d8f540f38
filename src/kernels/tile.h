/* What the int8 kernels share: a tile is a few rows of input against a few panels of weights. */
#ifndef TILE_H
#define TILE_H

#include "kernels/transformer_body.h"

enum { GROUP = 4, GROUP_BYTES = GROUP * PANEL, MOST_TILE_ROWS = 16 };

typedef enum { TO_BYTES, TO_BYTES_WITH_RESIDUAL, TO_FLOATS, TO_FLOATS_BY_ROW } tile_ending;

/* A local copy of all that a tile reads, so that the compiler knows that no store changes it. */
typedef struct {
    int rows, panels, span;
    tile_ending ending;
    size_t segments, segment_length, segment_stride;
    const float *scale, *bias, *residual_scale, *weight_sums;
    const int16_t *lane_sums;
    const byte_coding *codings; /* of its rows */
    size_t lookahead;           /* from its weights to those that it may prefetch, in bytes */
    const uint8_t *inputs[MOST_TILE_ROWS], *residuals[MOST_TILE_ROWS];
    uint8_t *outputs[MOST_TILE_ROWS];
} tile;

/* The same of a grouped product. Each pointer is at the tile's first row, or its first panel. */
typedef struct {
    int rows, panels;
    size_t depth, groups, input_stride, output_stride;
    size_t turn; /* how many tiles have passed over these panels before it */
    const input_group *input;
    const int8_t *weights;
    const float *scales, *bias;
    float *output;
} grouped_tile;

INLINE tile tile_of(const int8_product *product, tile_ending ending) {
    const layer *layer = product->layer;
    return (tile){.span = layer->span,
                  .ending = ending,
                  .segments = product->segments,
                  .segment_length = layer->depth / product->segments,
                  .segment_stride = product->segment_stride,
                  .scale = layer->scale,
                  .bias = layer->bias,
                  .residual_scale = layer->residual_scale,
                  .weight_sums = product->weight_sums,
                  .lane_sums = product->lane_sums};
}

INLINE grouped_tile grouped_tile_at(const grouped_product *product, int rows, int row, int panels,
                                    size_t panel) {
    const layer *layer = product->layer;
    size_t depth = layer->depth, groups = depth / SCALE_GROUP;
    return (grouped_tile){.rows = rows,
                          .panels = panels,
                          .depth = depth,
                          .groups = groups,
                          .turn = row / rows,
                          .input = product->input + row,
                          .input_stride = product->rows,
                          .weights = layer->packed + panel * PANEL * depth,
                          .scales = layer->group_scales + panel * PANEL * groups,
                          .bias = layer->bias + panel * PANEL,
                          .output =
                              product->output.values + row * product->output.stride + panel * PANEL,
                          .output_stride = product->output.stride};
}

/* Passes the product's ending as a constant, so that each gets its own inlined loop. */
#define CALL_WITH_ENDING(function, product, block)                                                 \
    do {                                                                                           \
        if ((product)->codings)                                                                    \
            function(product, block, TO_FLOATS_BY_ROW);                                            \
        else if ((product)->float_output)                                                          \
            function(product, block, TO_FLOATS);                                                   \
        else if ((product)->residual.base)                                                         \
            function(product, block, TO_BYTES_WITH_RESIDUAL);                                      \
        else                                                                                       \
            function(product, block, TO_BYTES);                                                    \
    } while (0)

INLINE bool ends_in_floats(tile_ending ending) {
    return ending == TO_FLOATS || ending == TO_FLOATS_BY_ROW;
}

INLINE uint8_t *row_at(row_set rows, int row) {
    return rows.base + rows.offsets[row];
}

INLINE const int8_t *panel_at(const layer *layer, int panel) {
    return layer->packed + (size_t)panel * PANEL * layer->depth;
}

INLINE int32_t load_group(const void *bytes) {
    int32_t group;
    memcpy(&group, bytes, sizeof group);
    return group;
}

#endif
