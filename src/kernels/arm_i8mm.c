/* NEON with the int8 matrix extension, which multiplies eight inputs of two rows by eight weights
 * of two outputs. Its four sums make a square: the first row's two, and then the second's. Weights
 * are packed in fours, so they must be zipped first, which pays only if enough rows share them. */
#include "kernels/arm_products.h"

enum { TILE_ROWS = 6, TILE_PANELS = 1, GROUPED_ROWS = 6, GROUPED_PANELS = 1 };
enum { EIGHT = 2 * GROUP, HALVES = 2 };

/* From four outputs' weights in two lines, to all eight of the first two outputs, or the last. */
INLINE int8x16_t zip_weights(int8x16_t line, int8x16_t next, size_t half) {
    int32x4_t a = vreinterpretq_s32_s8(line), b = vreinterpretq_s32_s8(next);
    return vreinterpretq_s8_s32(half ? vzip2q_s32(a, b) : vzip1q_s32(a, b));
}

/* The low halves of two vectors, or their high halves. */
INLINE int32x4_t zip_halves(int32x4_t first, int32x4_t second, size_t half) {
    int64x2_t a = vreinterpretq_s64_s32(first), b = vreinterpretq_s64_s32(second);
    return vreinterpretq_s32_s64(half ? vzip2q_s64(a, b) : vzip1q_s64(a, b));
}

INLINE void u8s8_3x16_i8mm(const tile *tile, const int8_t *weights, size_t channel) {
    int32x4_t sums[DOT_ROWS][QUARTERS] = {0};
    for (size_t segment = 0; segment < tile->segments; segment++) {
        size_t start = segment * tile->segment_stride;
        for (size_t at = start; at < start + tile->segment_length;
             at += GROUP, weights += GROUP_BYTES) {
            UNROLLED for (int r = 0; r < tile->rows; r++) {
                int32x4_t four = vdupq_n_s32(load_group(tile->inputs[r] + at));
                UNROLLED for (size_t q = 0; q < QUARTERS; q++) {
                    sums[r][q] = vusdotq_s32(sums[r][q], vreinterpretq_u8_s32(four),
                                             vld1q_s8(weights + q * 16));
                }
            }
        }
    }
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        finish_row(tile, r, channel, sums[r]);
    }
}

INLINE uint8x8_t load_inputs(const uint8_t *inputs, bool has_eight) {
    return has_eight ? vld1_u8(inputs) : vreinterpret_u8_s32(vdup_n_s32(load_group(inputs)));
}

/* A segment may end with only four inputs, and the missing weights are then zero. */
INLINE void add_squares(const tile *tile, size_t at, const int8_t *weights, bool has_eight,
                        int32x4_t squares[][QUARTERS][HALVES]) {
    uint8x16_t inputs[TILE_ROWS / 2];
    UNROLLED for (int r = 0; r < tile->rows; r += 2) {
        inputs[r / 2] = vcombine_u8(load_inputs(tile->inputs[r] + at, has_eight),
                                    load_inputs(tile->inputs[r + 1] + at, has_eight));
    }
    UNROLLED for (size_t q = 0; q < QUARTERS; q++) {
        int8x16_t line = vld1q_s8(weights + q * 16);
        int8x16_t next = has_eight ? vld1q_s8(weights + GROUP_BYTES + q * 16) : vdupq_n_s8(0);
        UNROLLED for (size_t half = 0; half < HALVES; half++) {
            int8x16_t zipped = zip_weights(line, next, half);
            UNROLLED for (int pair = 0; pair < tile->rows / 2; pair++) {
                squares[pair][q][half] = vusmmlaq_s32(squares[pair][q][half], inputs[pair], zipped);
            }
        }
    }
}

INLINE void u8s8_6x16_i8mm(const tile *tile, const int8_t *weights, size_t channel) {
    int32x4_t squares[TILE_ROWS / 2][QUARTERS][HALVES] = {0};
    for (size_t segment = 0; segment < tile->segments; segment++) {
        size_t at = segment * tile->segment_stride, end = at + tile->segment_length;
        for (; at + EIGHT <= end; at += EIGHT, weights += (size_t)EIGHT * PANEL)
            add_squares(tile, at, weights, true, squares);
        if (at < end) {
            add_squares(tile, at, weights, false, squares);
            weights += GROUP_BYTES;
        }
    }
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        int32x4_t row[QUARTERS];
        UNROLLED for (int q = 0; q < QUARTERS; q++) {
            row[q] = zip_halves(squares[r / 2][q][0], squares[r / 2][q][1], r % 2);
        }
        finish_row(tile, r, channel, row);
    }
}

INLINE void u8s8_i8mm(const tile *tile, const int8_t *weights, size_t channel) {
    if (tile->rows > DOT_ROWS)
        u8s8_6x16_i8mm(tile, weights, channel);
    else
        u8s8_3x16_i8mm(tile, weights, channel);
}

#define MULTIPLY_TILE u8s8_i8mm
#include "kernels/tile_loop.h"

/* A group of two rows, laid out as their squares need it. */
typedef struct {
    int8x16_t eights[SCALE_GROUP / EIGHT];
    int32x4_t offsets;
    float32x4_t steps;
} row_pair;

INLINE row_pair pair_rows(const input_group *first, const input_group *second) {
    row_pair pair = {.offsets = vcombine_s32(vdup_n_s32(first->offset), vdup_n_s32(second->offset)),
                     .steps = vcombine_f32(vdup_n_f32(first->step), vdup_n_f32(second->step))};
    UNROLLED for (size_t k = 0; k < SCALE_GROUP / EIGHT; k++) {
        pair.eights[k] =
            vcombine_s8(vld1_s8(first->bytes + k * EIGHT), vld1_s8(second->bytes + k * EIGHT));
    }
    return pair;
}

/* One group of a quarter's weights, against each pair of rows. */
INLINE void add_quarter(const int8_t *weights, const float *scales, const row_pair *pairs,
                        float32x4_t totals[][HALVES]) {
    UNROLLED for (size_t half = 0; half < HALVES; half++) {
        int8x16_t zipped[SCALE_GROUP / EIGHT];
        UNROLLED for (size_t k = 0; k < SCALE_GROUP / EIGHT; k++) {
            const int8_t *line = weights + k * EIGHT * PANEL;
            zipped[k] = zip_weights(vld1q_s8(line), vld1q_s8(line + GROUP_BYTES), half);
        }
        float32x2_t two_scales = vld1_f32(scales + 2 * half);
        UNROLLED for (int p = 0; p < GROUPED_ROWS / 2; p++) {
            int32x4_t sums = pairs[p].offsets;
            UNROLLED for (size_t k = 0; k < SCALE_GROUP / EIGHT; k++) {
                sums = vmmlaq_s32(sums, pairs[p].eights[k], zipped[k]);
            }
            totals[p][half] +=
                vcvtq_f32_s32(sums) * vcombine_f32(two_scales, two_scales) * pairs[p].steps;
        }
    }
}

INLINE void s8u7_6x16_i8mm(const grouped_tile *tile) {
    float32x4_t totals[QUARTERS][GROUPED_ROWS / 2][HALVES] = {0};
    for (size_t group = 0; group < tile->groups; group++) {
        const input_group *input = tile->input + group * tile->input_stride;
        row_pair pairs[GROUPED_ROWS / 2];
        UNROLLED for (int r = 0; r < tile->rows; r += 2) {
            pairs[r / 2] = pair_rows(input + r, input + r + 1);
        }
        for (size_t q = 0; q < QUARTERS; q++)
            add_quarter(tile->weights + group * SCALE_GROUP * PANEL + q * 16,
                        tile->scales + group * PANEL + q * 4, pairs, totals[q]);
    }
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        for (size_t q = 0; q < QUARTERS; q++) {
            const float32x4_t *squares = totals[q][r / 2];
            int32x4_t row = zip_halves(vreinterpretq_s32_f32(squares[0]),
                                       vreinterpretq_s32_f32(squares[1]), r % 2);
            vst1q_f32(tile->output + r * tile->output_stride + q * 4,
                      vreinterpretq_f32_s32(row) + vld1q_f32(tile->bias + q * 4));
        }
    }
}

INLINE void s8u7_i8mm(const grouped_tile *tile) {
    if (tile->rows == GROUPED_ROWS)
        s8u7_6x16_i8mm(tile);
    else
        s8u7_3x16_neondot(tile);
}

#define MULTIPLY_GROUPED_TILE s8u7_i8mm
#include "kernels/grouped_loop.h"
#include "kernels/kernel_set.h"

const kernels kernels_i8mm = KERNEL_SET("i8mm");
