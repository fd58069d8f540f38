/* Kernels on bytes: plain loops that the compiler vectorises for each instruction set. */
#ifndef PIXEL_BODY_H
#define PIXEL_BODY_H

#include <string.h>

#include "kernels/vector_body.h"

enum { RESAMPLE_HALF = 1 << (RESAMPLE_BITS - 1), RESAMPLE_CHUNK = 256 };

INLINE uint8_t resampled_byte(int32_t sum) {
    int32_t level = sum >> RESAMPLE_BITS;
    return (uint8_t)MIN(MAX(level, 0), 255);
}

static void max_bytes(uint8_t *restrict best, const uint8_t *restrict bytes, int count) {
    for (int i = 0; i < count; i++)
        best[i] = MAX(best[i], bytes[i]);
}

#if defined(__AVX2__)
/* Each pixel's channels, times its weight. A load of two pixels reaches into a third. */
INLINE __m128i mix_pixels(const uint8_t *pixels, const int32_t *weights, int taps) {
    const __m256i channels =
        _mm256_or_si256(_mm256_setr_epi32(0, 1, 2, 2, 3, 4, 5, 5), _mm256_set1_epi32(~0xff));
    const __m256i owners = _mm256_setr_epi32(0, 0, 0, 0, 1, 1, 1, 1);
    __m256i sums = _mm256_setzero_si256();
    for (; taps > 2; taps -= 2, pixels += 6, weights += 2) {
        __m256i levels =
            _mm256_shuffle_epi8(_mm256_broadcastq_epi64(_mm_loadu_si64(pixels)), channels);
        __m256i two =
            _mm256_permutevar8x32_epi32(_mm256_castsi128_si256(_mm_loadu_si64(weights)), owners);
        sums = _mm256_add_epi32(sums, _mm256_mullo_epi32(levels, two));
    }
    __m128i sum = _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
    for (; taps > 0; taps--, pixels += 3, weights++) {
        int32_t bytes;
        memcpy(&bytes, pixels, sizeof bytes);
        __m128i levels = _mm_cvtepu8_epi32(_mm_cvtsi32_si128(bytes));
        sum = _mm_add_epi32(sum, _mm_mullo_epi32(levels, _mm_set1_epi32(*weights)));
    }
    return sum;
}
#endif

static void resample_across(const uint8_t *source, const int32_t *first, const int32_t *weights,
                            int taps, int width, uint8_t *target) {
    for (int x = 0; x < width; x++, weights += taps, target += 3) {
        const uint8_t *pixel = source + (size_t)first[x] * 3;
#if defined(__AVX2__)
        __m128i sum =
            _mm_add_epi32(mix_pixels(pixel, weights, taps), _mm_set1_epi32(RESAMPLE_HALF));
        sum = _mm_packs_epi32(_mm_srai_epi32(sum, RESAMPLE_BITS), sum);
        int32_t bytes = _mm_cvtsi128_si32(_mm_packus_epi16(sum, sum));
        memcpy(target, &bytes, 3);
#else
        int32_t sums[3] = {RESAMPLE_HALF, RESAMPLE_HALF, RESAMPLE_HALF};
        for (int tap = 0; tap < taps; tap++, pixel += 3)
            for (int channel = 0; channel < 3; channel++)
                sums[channel] += pixel[channel] * weights[tap];
        for (int channel = 0; channel < 3; channel++)
            target[channel] = resampled_byte(sums[channel]);
#endif
    }
}

static void resample_down(const uint8_t *restrict source, const int32_t *weights, int taps,
                          int count, uint8_t *restrict target) {
    for (int start = 0; start < count; start += RESAMPLE_CHUNK) {
        int length = MIN(RESAMPLE_CHUNK, count - start);
        int32_t sums[RESAMPLE_CHUNK] = {0};
        for (int tap = 0; tap < taps; tap++) {
            const uint8_t *row = source + (size_t)tap * count + start;
            for (int i = 0; i < length; i++)
                sums[i] += row[i] * weights[tap];
        }
        for (int i = 0; i < length; i++)
            target[start + i] = resampled_byte(sums[i] + RESAMPLE_HALF);
    }
}

#define PIXEL_KERNELS                                                                              \
    .max_bytes = max_bytes, .resample_across = resample_across, .resample_down = resample_down

#endif
