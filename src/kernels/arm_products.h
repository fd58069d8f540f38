/* What Arm's two sets share. A vector holds a quarter of a panel's outputs. */
#include "kernels/tile.h"

#include <arm_neon.h>

enum { QUARTERS = 4, DOT_ROWS = 3 };

INLINE void finish_row(const tile *tile, int row, size_t channel, const int32x4_t *sums) {
    uint8_t *output = tile->outputs[row];
    uint16x4_t levels[QUARTERS];
    UNROLLED for (size_t q = 0; q < QUARTERS; q++) {
        size_t at = channel + q * 4;
        float32x4_t values = vcvtq_f32_s32(sums[q]);
        if (tile->ending == TO_FLOATS_BY_ROW) {
            byte_coding coding = tile->codings[row];
            values = (values - coding.zero * vld1q_f32(tile->weight_sums + at)) * coding.step;
        }
        values = values * vld1q_f32(tile->scale + at) + vld1q_f32(tile->bias + at);
        if (tile->ending == TO_BYTES_WITH_RESIDUAL) {
            int32x2_t bytes = vdup_n_s32(load_group(tile->residuals[row] + at));
            uint32x4_t wide = vmovl_u16(vget_low_u16(vmovl_u8(vreinterpret_u8_s32(bytes))));
            values += vcvtq_f32_u32(wide) * vld1q_f32(tile->residual_scale + at);
        }
        if (ends_in_floats(tile->ending))
            vst1q_f32((float *)output + at, values);
        levels[q] = vqmovun_s32(vcvtnq_s32_f32(values));
    }
    if (!ends_in_floats(tile->ending))
        vst1q_u8(output + channel, vcombine_u8(vqmovn_u16(vcombine_u16(levels[0], levels[1])),
                                               vqmovn_u16(vcombine_u16(levels[2], levels[3]))));
}

INLINE void s8u7_3x16_neondot(const grouped_tile *tile) {
    float32x4_t totals[DOT_ROWS][QUARTERS] = {0};
    const int8_t *weights = tile->weights;
    for (size_t group = 0; group < tile->groups; group++) {
        const input_group *input = tile->input + group * tile->input_stride;
        int32x4_t sums[DOT_ROWS][QUARTERS];
        UNROLLED for (int r = 0; r < tile->rows; r++) {
            UNROLLED for (size_t q = 0; q < QUARTERS; q++) {
                sums[r][q] = vdupq_n_s32(input[r].offset);
            }
        }
        for (size_t k = 0; k < SCALE_GROUP; k += GROUP, weights += GROUP_BYTES) {
            UNROLLED for (int r = 0; r < tile->rows; r++) {
                int32_t four = load_group(input[r].bytes + k);
                int8x16_t bytes = vreinterpretq_s8_s32(vdupq_n_s32(four));
                UNROLLED for (size_t q = 0; q < QUARTERS; q++) {
                    sums[r][q] = vdotq_s32(sums[r][q], vld1q_s8(weights + q * 16), bytes);
                }
            }
        }
        UNROLLED for (int r = 0; r < tile->rows; r++) {
            float step = input[r].step;
            UNROLLED for (size_t q = 0; q < QUARTERS; q++) {
                totals[r][q] += vcvtq_f32_s32(sums[r][q]) *
                                vld1q_f32(tile->scales + group * PANEL + q * 4) * step;
            }
        }
    }
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        UNROLLED for (size_t q = 0; q < QUARTERS; q++) {
            vst1q_f32(tile->output + r * tile->output_stride + q * 4,
                      totals[r][q] + vld1q_f32(tile->bias + q * 4));
        }
    }
}

INLINE ints add_pair_products(ints sums, ints a, ints b) {
    union {
        ints whole;
        int16x8_t pairs[2];
        int32x4_t sums[2];
    } left = {a}, right = {b}, added;
    UNROLLED for (int half = 0; half < 2; half++) {
        int16x8_t x = left.pairs[half], y = right.pairs[half];
        added.sums[half] =
            vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
    }
    return sums + added.whole;
}
