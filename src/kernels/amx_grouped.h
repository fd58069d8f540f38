/* The grouped product in AMX. Every group's sums must leave the registers to be scaled, so three
 * groups are under way at once: one is multiplied, one stored and one scaled. */
#include "kernels/amx_shapes.h"

enum { STORED_GROUPS = 4, QUARTER = AMX_LINES / 4 };

typedef struct {
    _Alignas(AMX_BYTES) ints sums[STORED_GROUPS][2][AMX_LINES];
} group_ring;

/* A group before the first wraps round, and so is skipped like one after the last. */
INLINE void scale_quarter(const grouped_tile *tile, const group_ring *ring, size_t group, int first,
                          floats totals[2][AMX_LINES]) {
    if (group >= tile->groups)
        return;
    const input_group *input = tile->input + group * tile->input_stride;
    floats scales[2] = {load(tile->scales + group * PANEL, LANES, 0),
                        load(tile->scales + (tile->groups + group) * PANEL, LANES, 0)};
    UNROLLED for (int r = first; r < first + QUARTER; r++) {
        UNROLLED for (int p = 0; p < 2; p++) {
            ints sums = ring->sums[group % STORED_GROUPS][p][r] + splat_int(input[r].offset);
            totals[p][r] += to_floats(sums) * scales[p] * input[r].step;
        }
    }
}

/* AMX's registers are not renamed, so even and odd groups take turns at them. Its instructions are
 * spread among the vectors', which is a tenth quicker. */
#define ADVANCE(group, rows, first, second, earlier_first, earlier_second)                         \
    do {                                                                                           \
        size_t now = (group), last = now - 1;                                                      \
        if (now < tile->groups) {                                                                  \
            prefetch_next_panels(tile, now);                                                       \
            LOAD_TILE(rows, tile->input + now * tile->input_stride, sizeof(input_group));          \
            LOAD_TILE(6, tile->weights + now * PACKED_GROUP_BYTES, AMX_BYTES);                     \
            ZERO_TILE(first);                                                                      \
            ADD_TILE_PRODUCT(su, first, rows, 6);                                                  \
        }                                                                                          \
        scale_quarter(tile, &ring, now - 2, 0, totals);                                            \
        if (now < tile->groups) {                                                                  \
            LOAD_TILE(7, tile->weights + (tile->groups + now) * PACKED_GROUP_BYTES, AMX_BYTES);    \
            ZERO_TILE(second);                                                                     \
            ADD_TILE_PRODUCT(su, second, rows, 7);                                                 \
        }                                                                                          \
        scale_quarter(tile, &ring, now - 2, QUARTER, totals);                                      \
        if (last < tile->groups)                                                                   \
            STORE_TILE(earlier_first, ring.sums[last % STORED_GROUPS][0]);                         \
        scale_quarter(tile, &ring, now - 2, 2 * QUARTER, totals);                                  \
        if (last < tile->groups)                                                                   \
            STORE_TILE(earlier_second, ring.sums[last % STORED_GROUPS][1]);                        \
        scale_quarter(tile, &ring, now - 2, 3 * QUARTER, totals);                                  \
    } while (0)

INLINE void multiply_grouped_strip(const grouped_tile *tile) {
    group_ring ring;
    floats totals[2][AMX_LINES] = {0};
    for (size_t group = 0; group < tile->groups + 2; group += 2) {
        ADVANCE(group, 4, 0, 1, 2, 3);
        ADVANCE(group + 1, 5, 2, 3, 0, 1);
    }
    UNROLLED for (int r = 0; r < AMX_LINES; r++) {
        UNROLLED for (size_t p = 0; p < 2; p++) {
            store(tile->output + r * tile->output_stride + p * PANEL, LANES,
                  totals[p][r] + load(tile->bias + p * PANEL, LANES, 0));
        }
    }
}

static void multiply_groups_in_amx(const grouped_product *product, product_block block) {
    if (block.end_row - block.first_row >= AMX_LINES) {
        tile_shapes found = shape_tiles(AMX_LINES, SCALE_GROUP);
        for (; block.first_panel + 2 <= block.end_panel; block.first_panel += 2) {
            product_block rest = block;
            rest.end_panel = rest.first_panel + 2;
            for (; rest.first_row + AMX_LINES <= rest.end_row; rest.first_row += AMX_LINES) {
                grouped_tile tile =
                    grouped_tile_at(product, AMX_LINES, rest.first_row, 2, rest.first_panel);
                multiply_grouped_strip(&tile);
            }
            multiply_groups(product, rest);
        }
        CONFIGURE_TILES(found);
    }
    multiply_groups(product, block);
}
