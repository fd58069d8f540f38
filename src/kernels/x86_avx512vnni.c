/* AVX-512 VNNI: one instruction multiplies a group of four bytes by a whole panel. */
#include "kernels/pixel_body.h"
#include "kernels/tile.h"

#include <immintrin.h>

/* 24 sums and their operands fill the registers, and ten loads feed 24 instructions. */
enum { TILE_ROWS = 6, TILE_PANELS = 4 };

INLINE void finish_row(const tile *tile, int row, size_t channel, __m512i sums) {
    __m512 values = _mm512_cvtepi32_ps(sums);
    if (tile->ending == TO_FLOATS_BY_ROW) {
        byte_coding coding = tile->codings[row];
        values =
            (values - coding.zero * _mm512_loadu_ps(tile->weight_sums + channel)) * coding.step;
    }
    values = _mm512_mul_ps(values, _mm512_loadu_ps(tile->scale + channel));
    values = _mm512_add_ps(values, _mm512_loadu_ps(tile->bias + channel));
    if (tile->ending == TO_BYTES_WITH_RESIDUAL) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(tile->residuals[row] + channel));
        __m512 residual = _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(bytes));
        residual = _mm512_mul_ps(residual, _mm512_loadu_ps(tile->residual_scale + channel));
        values = _mm512_add_ps(values, residual);
    }
    uint8_t *output = tile->outputs[row];
    if (ends_in_floats(tile->ending)) {
        _mm512_storeu_ps((float *)output + channel, values);
        return;
    }
    __m512i levels = _mm512_max_epi32(_mm512_cvtps_epi32(values), _mm512_setzero_si512());
    _mm_storeu_si128((__m128i *)(output + channel), _mm512_cvtusepi32_epi8(levels));
}

/* Around the intrinsic, gcc 12 copies each sum to another register and back. */
INLINE __m512i add_products(__m512i sums, __m512i bytes, __m512i weights) {
#ifdef __AVX512VNNI__
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(bytes), "v"(weights));
    return sums;
#else
    return _mm512_dpbusd_epi32(sums, bytes, weights);
#endif
}

INLINE void u8s8_6x64_avx512vnni(const tile *tile, const int8_t *weights, size_t channel) {
    __m512i sums[TILE_ROWS][TILE_PANELS];
    size_t panel_bytes = tile->segments * tile->segment_length * PANEL;
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        UNROLLED for (int p = 0; p < tile->panels; p++) {
            sums[r][p] = _mm512_setzero_si512();
        }
    }
    for (size_t segment = 0; segment < tile->segments; segment++) {
        size_t start = segment * tile->segment_stride;
        for (size_t at = start; at < start + tile->segment_length;
             at += GROUP, weights += GROUP_BYTES) {
            __m512i groups[TILE_PANELS];
            UNROLLED for (int p = 0; p < tile->panels; p++) {
                groups[p] = _mm512_loadu_si512(weights + p * panel_bytes);
            }
            UNROLLED for (int r = 0; r < tile->rows; r++) {
                __m512i bytes = _mm512_set1_epi32(load_group(tile->inputs[r] + at));
                UNROLLED for (int p = 0; p < tile->panels; p++) {
                    sums[r][p] = add_products(sums[r][p], bytes, groups[p]);
                }
            }
        }
    }
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        UNROLLED for (int p = 0; p < tile->panels; p++) {
            finish_row(tile, r, channel + (size_t)p * PANEL, sums[r][p]);
        }
    }
}

#define MULTIPLY_TILE u8s8_6x64_avx512vnni
#include "kernels/tile_loop.h"

enum { GROUPED_ROWS = 6, GROUPED_PANELS = 2 };

/* The instruction wants one side unsigned, so weights are raised by 128, which `offset` undoes. */
INLINE void sum_group(const grouped_tile *tile, size_t group, __m512i sums[][GROUPED_PANELS]) {
    const __m512i signs = _mm512_set1_epi32((int32_t)0x80808080);
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        UNROLLED for (int p = 0; p < tile->panels; p++) {
            sums[r][p] = _mm512_set1_epi32(tile->codings[r * tile->groups + group].offset);
        }
    }
    UNROLLED for (size_t k = 0; k < SCALE_GROUP; k += GROUP) {
        size_t at = group * SCALE_GROUP + k;
        __m512i raised[GROUPED_PANELS];
        UNROLLED for (int p = 0; p < tile->panels; p++) {
            raised[p] = _mm512_loadu_si512(tile->weights + (p * tile->depth + at) * PANEL) ^ signs;
        }
        UNROLLED for (int r = 0; r < tile->rows; r++) {
            __m512i bytes = _mm512_set1_epi32(load_group(tile->input + r * tile->depth + at));
            UNROLLED for (int p = 0; p < tile->panels; p++) {
                sums[r][p] = add_products(sums[r][p], raised[p], bytes);
            }
        }
    }
}

INLINE void s8s8_6x32_avx512vnni(const grouped_tile *tile) {
    __m512 totals[GROUPED_ROWS][GROUPED_PANELS] = {0};
    for (size_t group = 0; group < tile->groups; group++) {
        __m512i sums[GROUPED_ROWS][GROUPED_PANELS];
        sum_group(tile, group, sums);
        UNROLLED for (int p = 0; p < tile->panels; p++) {
            __m512 scales = _mm512_loadu_ps(tile->scales + (p * tile->groups + group) * PANEL);
            UNROLLED for (int r = 0; r < tile->rows; r++) {
                float step = tile->codings[r * tile->groups + group].step;
                totals[r][p] += _mm512_cvtepi32_ps(sums[r][p]) * scales * step;
            }
        }
    }
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        UNROLLED for (size_t p = 0; p < (size_t)tile->panels; p++) {
            _mm512_storeu_ps(tile->output + r * tile->output_stride + p * PANEL,
                             totals[r][p] + _mm512_loadu_ps(tile->bias + p * PANEL));
        }
    }
}

#define MULTIPLY_GROUPED_TILE s8s8_6x32_avx512vnni
#include "kernels/grouped_loop.h"

enum { WIDE_LANES = 16, MIX_ROWS = 6, MIX_VECTORS = 4, MIX_COLUMNS = MIX_VECTORS * WIDE_LANES };

INLINE void mix_wide_tile(matrix weights, const float *rows, size_t stride, int count,
                          matrix sums) {
    __m512 tile[MIX_ROWS][MIX_VECTORS] = {0};
    for (int k = 0; k < count; k++, rows += stride) {
        UNROLLED for (size_t r = 0; r < MIX_ROWS; r++) {
            float weight = weights.values[r * weights.stride + k];
            UNROLLED for (size_t v = 0; v < MIX_VECTORS; v++) {
                tile[r][v] += _mm512_loadu_ps(rows + v * WIDE_LANES) * weight;
            }
        }
    }
    UNROLLED for (size_t r = 0; r < MIX_ROWS; r++) {
        UNROLLED for (size_t v = 0; v < MIX_VECTORS; v++) {
            _mm512_storeu_ps(sums.values + r * sums.stride + v * WIDE_LANES, tile[r][v]);
        }
    }
}

/* Each sum is added in the same order at any width, so whole vectors give the same bits. */
static void mix_wide_rows(matrix weights, int outputs, const float *rows, size_t stride, int count,
                          int width, matrix sums) {
    int done = width - width % MIX_COLUMNS;
    for (; outputs >= MIX_ROWS; outputs -= MIX_ROWS) {
        for (int i = 0; i < done; i += MIX_COLUMNS)
            mix_wide_tile(weights, rows + i, stride, count, (matrix){sums.values + i, sums.stride});
        mix_rows(weights, MIX_ROWS, rows + done, stride, count, width - done,
                 (matrix){sums.values + done, sums.stride});
        weights.values += MIX_ROWS * weights.stride;
        sums.values += MIX_ROWS * sums.stride;
    }
    mix_rows(weights, outputs, rows, stride, count, width, sums);
}

const kernels kernels_avx512vnni = {.name = "avx512vnni",
                                    .multiply_int8 = multiply,
                                    .multiply_grouped = multiply_groups,
                                    .tile_panels = TILE_PANELS,
                                    VECTOR_KERNELS,
                                    TRANSFORMER_KERNELS(mix_wide_rows),
                                    PIXEL_KERNELS};
