/* AVX-512 VNNI: one instruction multiplies a group of four bytes by a whole panel. */
#include "kernels/pixel_body.h"
#include "kernels/tile.h"

#include <immintrin.h>

/* Enough independent sums to hide the instruction's latency on two ports. */
enum { TILE_ROWS = 12 };

INLINE void finish_row(const tile *tile, int row, size_t channel, __m512i sums) {
    __m512 values = _mm512_mul_ps(_mm512_cvtepi32_ps(sums), _mm512_loadu_ps(tile->scale + channel));
    values = _mm512_add_ps(values, _mm512_loadu_ps(tile->bias + channel));
    if (tile->ending == TO_BYTES_WITH_RESIDUAL) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(tile->residuals[row] + channel));
        __m512 residual = _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(bytes));
        residual = _mm512_mul_ps(residual, _mm512_loadu_ps(tile->residual_scale + channel));
        values = _mm512_add_ps(values, residual);
    }
    uint8_t *output = tile->outputs[row];
    if (tile->ending == TO_FLOATS) {
        _mm512_storeu_ps((float *)output + channel, values);
        return;
    }
    __m512i levels = _mm512_max_epi32(_mm512_cvtps_epi32(values), _mm512_setzero_si512());
    _mm_storeu_si128((__m128i *)(output + channel), _mm512_cvtusepi32_epi8(levels));
}

INLINE void u8s8_12x16_avx512vnni(const tile *tile, const int8_t *weights, size_t channel) {
    __m512i sums[TILE_ROWS];
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        sums[r] = _mm512_setzero_si512();
    }
    for (size_t segment = 0; segment < tile->segments; segment++) {
        size_t start = segment * tile->segment_stride;
        for (size_t at = start; at < start + tile->segment_length;
             at += GROUP, weights += GROUP_BYTES) {
            __m512i group = _mm512_loadu_si512(weights);
            UNROLLED for (int r = 0; r < tile->rows; r++) {
                __m512i bytes = _mm512_set1_epi32(load_group(tile->inputs[r] + at));
                sums[r] = _mm512_dpbusd_epi32(sums[r], bytes, group);
            }
        }
    }
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        finish_row(tile, r, channel, sums[r]);
    }
}

#define MULTIPLY_TILE u8s8_12x16_avx512vnni
#include "kernels/tile_loop.h"

const kernels kernels_avx512vnni = {.name = "avx512vnni",
                                    .multiply_int8 = multiply,
                                    VECTOR_KERNELS,
                                    TRANSFORMER_KERNELS,
                                    PIXEL_KERNELS};
