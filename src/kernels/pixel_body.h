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

/* Each lane takes a row, so that a weight multiplies whole vectors. Spare lanes repeat the last. */
INLINE void gather_columns(const uint8_t *source, size_t width, int rows, uint32_t *columns) {
    size_t starts[LANES];
    for (int lane = 0; lane < LANES; lane++)
        starts[lane] = MIN(lane, rows - 1) * width * 3;
    for (size_t x = 0; x < width; x++, source += 3, columns += LANES) {
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            memcpy(columns + lane, source + starts[lane], sizeof *columns);
        }
    }
}

INLINE ints resampled_bytes(unsigned_ints sums) {
    ints levels = (ints)(sums + RESAMPLE_HALF) >> RESAMPLE_BITS;
    return ((levels & (levels > 0)) | (levels > 255)) & 255;
}

INLINE ints mix_columns(const uint32_t *columns, const int32_t *weights, int taps) {
    unsigned_ints red = {0}, green = {0}, blue = {0}, pixels;
    for (int tap = 0; tap < taps; tap++, columns += LANES) {
        memcpy(&pixels, columns, sizeof pixels);
        red += (pixels & 255) * (uint32_t)weights[tap];
        green += (pixels >> 8 & 255) * (uint32_t)weights[tap];
        blue += (pixels >> 16 & 255) * (uint32_t)weights[tap];
    }
    return resampled_bytes(red) | resampled_bytes(green) << 8 | resampled_bytes(blue) << 16;
}

static void resample_across(const resampling *filter, const uint8_t *source, int rows,
                            uint32_t *columns, uint8_t *target) {
    const size_t from = filter->from, to = filter->to, taps = filter->taps;
    for (int row = 0; row < rows; row += LANES) {
        int lanes = MIN(LANES, rows - row);
        gather_columns(source + row * from * 3, from, lanes, columns);
        for (size_t x = 0; x < to; x++) {
            ints mixed = mix_columns(columns + (size_t)filter->first[x] * LANES,
                                     filter->weights + x * taps, (int)taps);
            int32_t pixels[LANES];
            memcpy(pixels, &mixed, sizeof pixels);
            for (int lane = 0; lane < lanes; lane++)
                memcpy(target + ((row + lane) * to + x) * 3, pixels + lane, 3);
        }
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
