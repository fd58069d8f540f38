/* AVX2. Its two multiply ports do all the work, and widening a sum to 32 bits takes one of them.
 * So the exporter keeps weights small enough for `span` products to add up in 16 bits first. */
#include "kernels/pixel_body.h"
#include "kernels/tile.h"

#include <immintrin.h>

enum { TILE_ROWS = 4 };

/* Holds a value in a register and in order; otherwise the compiler regroups the sums and spills. */
#define PIN(vector) __asm__ volatile("" : "+x"(vector))

INLINE void finish_row(const int8_product *product, int row, size_t channel, const __m256i *sums) {
    const layer *layer = product->layer;
    __m256 values[2];
    UNROLLED for (size_t half = 0; half < 2; half++) {
        size_t at = channel + half * 8;
        values[half] = _mm256_cvtepi32_ps(sums[half]) * _mm256_loadu_ps(layer->scale + at) +
                       _mm256_loadu_ps(layer->bias + at);
        if (product->residual.base) {
            __m128i bytes = _mm_loadu_si64(row_at(product->residual, row) + at);
            values[half] += _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(bytes)) *
                            _mm256_loadu_ps(layer->residual_scale + at);
        }
    }
    uint8_t *output = row_at(product->output, row);
    if (product->float_output) {
        _mm256_storeu_ps((float *)output + channel, values[0]);
        _mm256_storeu_ps((float *)output + channel + 8, values[1]);
        return;
    }
    __m256i words =
        _mm256_packs_epi32(_mm256_cvtps_epi32(values[0]), _mm256_cvtps_epi32(values[1]));
    __m128i bytes =
        _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    _mm_storeu_si128((__m128i *)(output + channel),
                     _mm_shuffle_epi32(bytes, _MM_SHUFFLE(3, 1, 2, 0)));
}

/* Adds `span` groups of four input bytes to each row's sums. */
INLINE void add_span(int rows, int span, const uint8_t *const *inputs, size_t at,
                     const int8_t *weights, __m256i sums[][2]) {
    __m256i narrow[TILE_ROWS][2];
    UNROLLED for (size_t group = 0; group < (size_t)span; group++) {
        const __m256i *pair = (const __m256i *)(weights + group * GROUP_BYTES);
        __m256i halves[2] = {_mm256_load_si256(pair), _mm256_load_si256(pair + 1)};
        UNROLLED for (int r = 0; r < rows; r++) {
            __m256i bytes = _mm256_set1_epi32(load_group(inputs[r] + at + group * GROUP));
            UNROLLED for (int half = 0; half < 2; half++) {
                __m256i part = _mm256_maddubs_epi16(bytes, halves[half]);
                if (group > 0)
                    part = _mm256_add_epi16(part, narrow[r][half]);
                if (group + 1 < (size_t)span) {
                    PIN(part);
                    narrow[r][half] = part;
                } else {
                    part = _mm256_madd_epi16(part, _mm256_set1_epi16(1));
                    part = _mm256_add_epi32(part, sums[r][half]);
                    PIN(part);
                    sums[r][half] = part;
                }
            }
        }
    }
}

INLINE void u8s8_4x16_avx2(const int8_product *product, int rows, int span, int row, int panel) {
    const int8_t *weights = panel_at(product->layer, panel);
    const uint8_t *inputs[TILE_ROWS];
    __m256i sums[TILE_ROWS][2];
    UNROLLED for (int r = 0; r < rows; r++) {
        inputs[r] = row_at(product->input, row + r);
        sums[r][0] = sums[r][1] = _mm256_setzero_si256();
    }
    size_t length = product->layer->depth / product->segments;
    for (size_t segment = 0; segment < (size_t)product->segments; segment++) {
        size_t start = segment * product->segment_stride;
        for (size_t at = start; at < start + length; at += (size_t)span * GROUP) {
            add_span(rows, span, inputs, at, weights, sums);
            weights += (size_t)span * GROUP_BYTES;
        }
    }
    UNROLLED for (int r = 0; r < rows; r++) {
        finish_row(product, row + r, (size_t)panel * PANEL, sums[r]);
    }
}

INLINE void multiply_tile(const int8_product *product, int rows, int row, int panel) {
    if (product->layer->span == 4)
        u8s8_4x16_avx2(product, rows, 4, row, panel);
    else
        u8s8_4x16_avx2(product, rows, 1, row, panel);
}

#define MULTIPLY_TILE multiply_tile
#include "kernels/tile_loop.h"

const kernels kernels_avx2 = {
    .name = "avx2", .multiply_int8 = multiply, VECTOR_KERNELS, PIXEL_KERNELS};
