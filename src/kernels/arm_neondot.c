/* NEON with the dot product extension. UDOT wants unsigned bytes on both sides, so weights are
 * raised by 128, and 128 times each row's inputs is taken back: one sum for sixteen channels. */
#include "kernels/arm_products.h"

enum { TILE_ROWS = 4, TILE_PANELS = 1 };

/* Lane r of `bytes` is four inputs of row r. */
#define ADD_ROW(r)                                                                                 \
    if (tile->rows > (r))                                                                          \
    sums[r][q] = vdotq_laneq_u32(sums[r][q], raised, bytes, r)

INLINE void u8s8_4x16_neondot(const tile *tile, const int8_t *weights, size_t channel) {
    const uint8x16_t sign = vdupq_n_u8(128);
    uint32x4_t sums[TILE_ROWS][QUARTERS] = {0}, excess = {0};
    for (size_t segment = 0; segment < tile->segments; segment++) {
        size_t start = segment * tile->segment_stride;
        for (size_t at = start; at < start + tile->segment_length;
             at += GROUP, weights += GROUP_BYTES) {
            int32x4_t groups = {0};
            UNROLLED for (int r = 0; r < tile->rows; r++) {
                groups[r] = load_group(tile->inputs[r] + at);
            }
            uint8x16_t bytes = vreinterpretq_u8_s32(groups);
            excess = vdotq_u32(excess, bytes, sign);
            UNROLLED for (size_t q = 0; q < QUARTERS; q++) {
                uint8x16_t raised = vld1q_u8((const uint8_t *)weights + q * 16) ^ sign;
                ADD_ROW(0);
                ADD_ROW(1);
                ADD_ROW(2);
                ADD_ROW(3);
            }
        }
    }
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        int32x4_t row[QUARTERS];
        UNROLLED for (int q = 0; q < QUARTERS; q++) {
            row[q] = vreinterpretq_s32_u32(sums[r][q] - excess[r]);
        }
        finish_row(tile, r, channel, row);
    }
}

#define MULTIPLY_TILE u8s8_4x16_neondot
#include "kernels/tile_loop.h"

enum { GROUPED_ROWS = DOT_ROWS, GROUPED_PANELS = 1 };

#define MULTIPLY_GROUPED_TILE s8u7_3x16_neondot
#include "kernels/grouped_loop.h"

#include "kernels/kernel_set.h"

const kernels kernels_neondot = KERNEL_SET("neondot");
