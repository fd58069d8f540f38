/* The int8 products of every x86 set. The including file gives the shapes of their tiles. */
#include "kernels/x86_vectors.h"

enum {
    PANEL_VECTORS = PANEL / LANES,
    TILE_VECTORS = TILE_PANELS * PANEL_VECTORS,
    VECTOR_BYTES = LANES * GROUP,
};

INLINE ints load_weights(const int8_t *first, size_t panel_bytes, size_t vector) {
    return load_ints(first + vector / PANEL_VECTORS * panel_bytes +
                     vector % PANEL_VECTORS * VECTOR_BYTES);
}

/* ---- One scale for each output ---- */

INLINE floats scaled(const tile *tile, int row, size_t at, ints sums) {
    floats values = to_floats(sums);
    if (tile->ending == TO_FLOATS_BY_ROW) {
        byte_coding coding = tile->codings[row];
        values = (values - coding.zero * load(tile->weight_sums + at, LANES, 0)) * coding.step;
    }
    values = values * load(tile->scale + at, LANES, 0) + load(tile->bias + at, LANES, 0);
    if (tile->ending != TO_BYTES_WITH_RESIDUAL)
        return values;
    floats residual = load_levels(tile->residuals[row] + at);
    return values + residual * load(tile->residual_scale + at, LANES, 0);
}

INLINE void finish_panel(const tile *tile, int row, size_t channel, const ints *sums) {
    floats values[PANEL_VECTORS];
    UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
        values[v] = scaled(tile, row, channel + v * LANES, sums[v]);
        if (ends_in_floats(tile->ending))
            store((float *)tile->outputs[row] + channel + v * LANES, LANES, values[v]);
    }
    if (!ends_in_floats(tile->ending))
        store_levels(tile->outputs[row] + channel, values);
}

/* Adds `span` groups of four input bytes to each row's sums. Without VNNI, widening a sum to 32
 * bits costs as much as a product, so weights are kept small enough to add up in 16 bits first. */
INLINE void add_span(const tile *tile, size_t span, size_t at, const int8_t *weights,
                     ints sums[][TILE_VECTORS]) {
    size_t panel_bytes = tile->segments * tile->segment_length * PANEL;
    int vectors = tile->panels * PANEL_VECTORS;
#if !HAS_VNNI
    ints narrow[TILE_ROWS][TILE_VECTORS];
#endif
    UNROLLED for (size_t group = 0; group < span; group++) {
        ints loaded[TILE_VECTORS];
        UNROLLED for (int v = 0; v < vectors; v++) {
            loaded[v] = load_weights(weights + group * GROUP_BYTES, panel_bytes, v);
        }
        UNROLLED for (int r = 0; r < tile->rows; r++) {
            ints bytes = splat_group(tile->inputs[r] + at + group * GROUP);
            UNROLLED for (int v = 0; v < vectors; v++) {
#if HAS_VNNI
                sums[r][v] = add_byte_products(sums[r][v], bytes, loaded[v]);
#else
                ints part = multiply_bytes(bytes, loaded[v]);
                if (group > 0)
                    part = add_pairs(part, narrow[r][v]);
                if (group + 1 < span)
                    narrow[r][v] = pinned(part);
                else
                    sums[r][v] = add_widened(sums[r][v], part);
#endif
            }
        }
    }
}

INLINE void add_segments(const tile *tile, size_t span, const int8_t *weights,
                         ints sums[][TILE_VECTORS]) {
    size_t segment = 0, start = 0;
    do {
        size_t at = start;
        do {
            if (tile->panels == TILE_PANELS && tile->rows == TILE_ROWS)
                UNROLLED for (size_t line = 0; line < span; line += 2) {
                    prefetch(weights, tile->lookahead + line * GROUP_BYTES);
                }
            add_span(tile, span, at, weights, sums);
            weights += span * GROUP_BYTES;
        } while ((at += span * GROUP) < start + tile->segment_length);
        start += tile->segment_stride;
    } while (++segment < tile->segments);
}

#if !HAS_VNNI
/* A lane's sum fits 16 bits once its row's zero is taken off; it may wrap on the way. */
INLINE void add_bounded_group(const tile *tile, size_t at, const int8_t *weights,
                              const int16_t *lane_sums, const uint16_t minus_zeros[][2],
                              ints sums[][TILE_VECTORS]) {
    size_t panel_bytes = tile->segment_length * PANEL, span = SCALE_GROUP / GROUP;
    int vectors = tile->panels * PANEL_VECTORS;
    ints narrow[TILE_ROWS][TILE_VECTORS], loaded[TILE_VECTORS];
    UNROLLED for (int v = 0; v < vectors; v++) {
        loaded[v] = load_weights((const int8_t *)lane_sums, panel_bytes / span, v);
        UNROLLED for (int r = 0; r < tile->rows; r++) {
            narrow[r][v] = multiply_pairs_wrapping(splat_group(minus_zeros[r]), loaded[v]);
        }
    }
    UNROLLED for (size_t k = 0; k < SCALE_GROUP; k += GROUP) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            loaded[v] = load_weights(weights + k * PANEL, panel_bytes, v);
        }
        UNROLLED for (int r = 0; r < tile->rows; r++) {
            ints bytes = splat_group(tile->inputs[r] + at + k);
            UNROLLED for (int v = 0; v < vectors; v++) {
                narrow[r][v] = pinned(add_pairs(narrow[r][v], multiply_bytes(bytes, loaded[v])));
            }
        }
    }
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            sums[r][v] = add_widened(sums[r][v], narrow[r][v]);
        }
    }
}

/* The sums start at what the groups take off, so that they end as every other set's do. */
INLINE void add_bounded_groups(const tile *tile, const int8_t *weights, size_t channel,
                               ints sums[][TILE_VECTORS]) {
    uint16_t minus_zeros[TILE_ROWS][2];
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        int32_t zero = (int32_t)MIN(tile->codings[r].zero, 255); /* even if it is not a number */
        minus_zeros[r][0] = minus_zeros[r][1] = (uint16_t)-zero;
        UNROLLED for (size_t v = 0; v < (size_t)tile->panels * PANEL_VECTORS; v++) {
            floats whole = load(tile->weight_sums + channel + v * LANES, LANES, 0);
            sums[r][v] = __builtin_convertvector(whole, ints) * zero;
        }
    }
    size_t depth = tile->segment_length;
    const int16_t *lane_sums = tile->lane_sums + channel * (depth / SCALE_GROUP) * 2;
    for (size_t at = 0; at < depth; at += SCALE_GROUP, lane_sums += (size_t)2 * PANEL) {
        if (tile->panels == TILE_PANELS && tile->rows == TILE_ROWS) {
            UNROLLED for (size_t k = 0; k < SCALE_GROUP; k += (size_t)2 * GROUP) {
                prefetch(weights, tile->lookahead + (at + k) * PANEL);
            }
            prefetch(lane_sums, tile->lookahead / (SCALE_GROUP / GROUP));
        }
        add_bounded_group(tile, at, weights + at * PANEL, lane_sums, minus_zeros, sums);
    }
}
#endif

INLINE void sum_tile(const tile *tile, const int8_t *weights, size_t channel,
                     ints sums[][TILE_VECTORS]) {
#if HAS_VNNI
    (void)channel;
#else
    if (tile->ending == TO_FLOATS_BY_ROW && tile->lane_sums) {
        add_bounded_groups(tile, weights, channel, sums);
        return;
    }
#endif
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        UNROLLED for (int v = 0; v < tile->panels * PANEL_VECTORS; v++) {
            sums[r][v] = (ints){0};
        }
    }
    if (!HAS_VNNI && tile->span == 4)
        add_segments(tile, 4, weights, sums);
    else
        add_segments(tile, 1, weights, sums);
}

INLINE void u8s8_tile(const tile *tile, const int8_t *weights, size_t channel) {
    ints sums[TILE_ROWS][TILE_VECTORS];
    sum_tile(tile, weights, channel, sums);
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        UNROLLED for (size_t p = 0; p < (size_t)tile->panels; p++) {
            finish_panel(tile, r, channel + p * PANEL, sums[r] + p * PANEL_VECTORS);
        }
    }
}

#define MULTIPLY_TILE u8s8_tile
#include "kernels/tile_loop.h"

/* ---- One scale for each group ---- */

/* Without VNNI a group is summed in 16 bits. The sums may wrap on the way, but end within range. */
#if HAS_VNNI
INLINE ints start_group(const input_group *input) {
    return splat_int(input->offset);
}

INLINE ints add_to_group(ints sums, ints weights, ints bytes) {
    return add_byte_products(sums, weights, bytes);
}

INLINE floats end_group(ints sums) {
    return to_floats(sums);
}
#else
INLINE ints start_group(const input_group *input) {
    return splat_group(input->lane_offsets);
}

INLINE ints add_to_group(ints sums, ints weights, ints bytes) {
    return pinned(add_pairs(sums, multiply_bytes(weights, bytes)));
}

INLINE floats end_group(ints sums) {
    return to_floats(widened(sums));
}
#endif

enum { GROUPED_VECTORS = GROUPED_PANELS * PANEL_VECTORS };
/* So many groups pass while a line comes from memory, and from the second cache. */
enum { GROUPS_TO_MEMORY = 8, GROUPS_TO_CACHE = 3 };
#define SPARE_ROWS 5

INLINE void sum_group(const grouped_tile *tile, const input_group *input, size_t group,
                      ints sums[][GROUPED_VECTORS]) {
    size_t vectors = (size_t)tile->panels * PANEL_VECTORS;
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            sums[r][v] = start_group(&input[r]);
        }
    }
    UNROLLED for (size_t k = 0; k < SCALE_GROUP; k += GROUP) {
        size_t at = group * SCALE_GROUP + k;
        ints weights[GROUPED_VECTORS];
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            weights[v] = load_weights(tile->weights + at * PANEL, tile->depth * PANEL, v);
        }
        UNROLLED for (int r = 0; r < tile->rows; r++) {
            ints bytes = splat_group(input[r].bytes + k);
            UNROLLED for (size_t v = 0; v < vectors; v++) {
                sums[r][v] = add_to_group(sums[r][v], weights[v], bytes);
            }
        }
    }
}

INLINE void prefetch_near(const void *base, size_t bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)((uintptr_t)base + bytes), 0, 3);
}

/* So many groups further along each panel, and into the first cache. */
INLINE void prefetch_along(const grouped_tile *tile, size_t group, size_t ahead) {
    const size_t bytes = (size_t)SCALE_GROUP * PANEL;
    UNROLLED for (size_t panel = 0; panel < (size_t)tile->panels; panel++) {
        UNROLLED for (size_t line = 0; line < bytes; line += GROUP_BYTES) {
            prefetch_near(tile->weights, (panel * tile->groups + group + ahead) * bytes + line);
        }
    }
    if (tile->panels == 1)
        prefetch_near(tile->scales, (group + 2 * ahead) * PANEL * sizeof(float));
}

#if VECTOR_LANES == 8 && !HAS_VNNI
#include "kernels/x86_grouped_sweep.h"
#else
#include "kernels/x86_grouped_tiles.h"
#endif
#include "kernels/kernel_set.h"
