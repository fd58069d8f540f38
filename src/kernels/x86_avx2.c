/* AVX2. Its two multiply ports do all the work, and widening a sum to 32 bits takes one of them.
 * So the exporter keeps weights small enough for `span` products to add up in 16 bits first. */
#include "kernels/pixel_body.h"
#include "kernels/tile.h"

#include <immintrin.h>

enum { TILE_ROWS = 4, TILE_PANELS = 1 };

/* Holds a value in a register and in order; otherwise the compiler regroups the sums and spills. */
#define PIN(vector) __asm__ volatile("" : "+x"(vector))

INLINE __m256 scaled(const tile *tile, int row, size_t at, __m256i sums) {
    __m256 values = _mm256_cvtepi32_ps(sums);
    if (tile->ending == TO_FLOATS_BY_ROW) {
        byte_coding coding = tile->codings[row];
        values = (values - coding.zero * _mm256_loadu_ps(tile->weight_sums + at)) * coding.step;
    }
    values = values * _mm256_loadu_ps(tile->scale + at) + _mm256_loadu_ps(tile->bias + at);
    if (tile->ending != TO_BYTES_WITH_RESIDUAL)
        return values;
    __m256i residual = _mm256_cvtepu8_epi32(_mm_loadu_si64(tile->residuals[row] + at));
    return values + _mm256_cvtepi32_ps(residual) * _mm256_loadu_ps(tile->residual_scale + at);
}

INLINE __m256i as_words(const tile *tile, int row, size_t channel, const __m256i *sums) {
    return _mm256_packs_epi32(_mm256_cvtps_epi32(scaled(tile, row, channel, sums[0])),
                              _mm256_cvtps_epi32(scaled(tile, row, channel + 8, sums[1])));
}

INLINE void finish_floats(const tile *tile, size_t channel, __m256i sums[][2]) {
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        float *output = (float *)tile->outputs[r] + channel;
        _mm256_storeu_ps(output, scaled(tile, r, channel, sums[r][0]));
        _mm256_storeu_ps(output + 8, scaled(tile, r, channel + 8, sums[r][1]));
    }
}

/* Two rows fill one vector. Packing works within its halves, so a permutation restores the order.
 */
INLINE void finish_bytes(const tile *tile, size_t channel, __m256i sums[][2]) {
    UNROLLED for (int r = 0; r < tile->rows; r += 2) {
        int next = MIN(r + 1, tile->rows - 1);
        __m256i bytes = _mm256_packus_epi16(as_words(tile, r, channel, sums[r]),
                                            as_words(tile, next, channel, sums[next]));
        bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        _mm256_storeu2_m128i((__m128i *)(tile->outputs[next] + channel),
                             (__m128i *)(tile->outputs[r] + channel), bytes);
    }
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

INLINE void add_segments(const tile *tile, size_t span, const int8_t *weights, __m256i sums[][2]) {
    size_t segment = 0, start = 0;
    do {
        size_t at = start;
        do {
            add_span(tile->rows, (int)span, tile->inputs, at, weights, sums);
            weights += span * GROUP_BYTES;
        } while ((at += span * GROUP) < start + tile->segment_length);
        start += tile->segment_stride;
    } while (++segment < tile->segments);
}

INLINE void u8s8_4x16_avx2(const tile *tile, const int8_t *weights, size_t channel) {
    __m256i sums[TILE_ROWS][2];
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        sums[r][0] = sums[r][1] = _mm256_setzero_si256();
    }
    if (tile->span == 4)
        add_segments(tile, 4, weights, sums);
    else
        add_segments(tile, 1, weights, sums);
    if (ends_in_floats(tile->ending))
        finish_floats(tile, channel, sums);
    else
        finish_bytes(tile, channel, sums);
}

#define MULTIPLY_TILE u8s8_4x16_avx2
#include "kernels/tile_loop.h"

enum { GROUPED_ROWS = 4, GROUPED_PANELS = 1 };

/* Half a panel. A weight's sign moves to the input, so no pair of products overflows 16 bits. */
INLINE void multiply_half_panel(const grouped_tile *tile, size_t lane) {
    __m256 totals[GROUPED_ROWS] = {0};
    const int8_t *weights = tile->weights + lane * GROUP;
    for (size_t group = 0; group < tile->groups; group++) {
        __m256i sums[GROUPED_ROWS] = {0};
        UNROLLED for (size_t k = 0; k < SCALE_GROUP; k += GROUP, weights += GROUP_BYTES) {
            __m256i signs = _mm256_load_si256((const __m256i *)weights);
            __m256i sizes = _mm256_abs_epi8(signs);
            UNROLLED for (int r = 0; r < tile->rows; r++) {
                __m256i bytes = _mm256_set1_epi32(
                    load_group(tile->input + r * tile->depth + group * SCALE_GROUP + k));
                __m256i pairs = _mm256_maddubs_epi16(sizes, _mm256_sign_epi8(bytes, signs));
                sums[r] = _mm256_add_epi32(sums[r], _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
                PIN(sums[r]);
            }
        }
        __m256 scales = _mm256_loadu_ps(tile->scales + group * PANEL + lane);
        UNROLLED for (int r = 0; r < tile->rows; r++) {
            totals[r] +=
                _mm256_cvtepi32_ps(sums[r]) * scales * tile->codings[r * tile->groups + group].step;
        }
    }
    UNROLLED for (int r = 0; r < tile->rows; r++) {
        _mm256_storeu_ps(tile->output + r * tile->output_stride + lane,
                         totals[r] + _mm256_loadu_ps(tile->bias + lane));
    }
}

INLINE void s8s8_4x16_avx2(const grouped_tile *tile) {
    for (size_t lane = 0; lane < PANEL; lane += LANES)
        multiply_half_panel(tile, lane);
}

#define MULTIPLY_GROUPED_TILE s8s8_4x16_avx2
#include "kernels/grouped_loop.h"

const kernels kernels_avx2 = {.name = "avx2",
                              .multiply_int8 = multiply,
                              .multiply_grouped = multiply_groups,
                              .tile_panels = TILE_PANELS,
                              VECTOR_KERNELS,
                              TRANSFORMER_KERNELS(mix_rows),
                              PIXEL_KERNELS};
