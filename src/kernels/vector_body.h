/* The float kernels, compiled once for each instruction set. They never fuse a multiply with an
 * add, and keep a long sum as eight parts however wide a vector is, so that every CPU gives the
 * same bits. The including file may set VECTOR_LANES to 16. */
#ifndef VECTOR_BODY_H
#define VECTOR_BODY_H

#include "kernels/kernels.h"

#include <math.h>
#include <string.h>

#ifdef __AVX__
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#ifndef UNROLLED
#define UNROLLED _Pragma("GCC unroll 16")
#endif

#ifndef VECTOR_LANES
#define VECTOR_LANES 8
#endif

enum { LANES = VECTOR_LANES, SUM_PARTS = 8 };
typedef float sum_parts __attribute__((vector_size(SUM_PARTS * sizeof(float))));
typedef float floats __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t ints __attribute__((vector_size(LANES * sizeof(int32_t))));
typedef uint32_t unsigned_ints __attribute__((vector_size(sizeof(ints))));

/* Adding this rounds a small float to a whole number, and leaves that in its lowest bits. */
static const float ROUNDER = 0x1.8p23f;

INLINE floats splat(float value) {
    return value - (floats){0};
}

/* Unsigned, or UBSan would check the sum lane by lane. */
INLINE ints splat_int(int32_t value) {
    return (ints)((unsigned_ints){0} + (uint32_t)value);
}

/* Into the second cache. The address may lie past the array's end, so C may not form it. */
INLINE void prefetch(const void *base, size_t bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)((uintptr_t)base + bytes), 0, 2);
}

/* Loads up to a vector of values, with `filler` in the lanes past `left`. */
INLINE floats load(const float *values, int left, float filler) {
    floats lanes;
    if (__builtin_expect(left >= LANES, 1)) {
        memcpy(&lanes, values, sizeof lanes);
        return lanes;
    }
    float few[LANES];
    for (int i = 0; i < LANES; i++)
        few[i] = i < left ? values[i] : filler;
    memcpy(&lanes, few, sizeof lanes);
    return lanes;
}

INLINE void store(float *values, int left, floats lanes) {
    if (__builtin_expect(left >= LANES, 1)) {
        memcpy(values, &lanes, sizeof lanes);
        return;
    }
    float few[LANES];
    memcpy(few, &lanes, sizeof lanes);
    memcpy(values, few, left * sizeof *values);
}

/* Both give `b` where `a` is not a number, as x86's instructions do. */
#if VECTOR_LANES == 16 && defined(__AVX512F__)
INLINE floats larger(floats a, floats b) {
    return _mm512_max_ps(a, b);
}

INLINE floats smaller(floats a, floats b) {
    return _mm512_min_ps(a, b);
}
#elif VECTOR_LANES == 8 && defined(__AVX__)
INLINE floats larger(floats a, floats b) {
    return _mm256_max_ps(a, b);
}

INLINE floats smaller(floats a, floats b) {
    return _mm256_min_ps(a, b);
}
#else
INLINE floats larger(floats a, floats b) {
    ints mask = a > b;
    return (floats)((mask & (ints)a) | (~mask & (ints)b));
}

INLINE floats smaller(floats a, floats b) {
    ints mask = a < b;
    return (floats)((mask & (ints)a) | (~mask & (ints)b));
}
#endif

/* Stores the lowest byte of each lane, up to `left` of them. */
INLINE void store_low_bytes(void *bytes, int left, ints lanes) {
#if VECTOR_LANES == 16 && defined(__AVX512F__)
    __m128i low = _mm512_cvtepi32_epi8((__m512i)lanes);
#elif VECTOR_LANES == 8 && defined(__AVX2__)
    __m256i halves = _mm256_shuffle_epi8((__m256i)lanes, _mm256_set1_epi32(0x0c080400));
    __m128i low =
        _mm_unpacklo_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
#else
    typedef uint8_t lane_bytes __attribute__((vector_size(LANES)));
    lane_bytes low = __builtin_convertvector(lanes, lane_bytes);
#endif
    if (__builtin_expect(left >= LANES, 1))
        memcpy(bytes, &low, LANES);
    else
        memcpy(bytes, &low, left);
}

INLINE floats clamp(floats x, float low, float high) {
    return smaller(larger(x, splat(low)), splat(high));
}

/* Four vectors as bytes, rounded and clamped. x86 packs within each 16 bytes, so a permutation
 * restores the order. */
INLINE void store_four_as_bytes(uint8_t *bytes, const floats four[4]) {
#if VECTOR_LANES == 16 && defined(__AVX512BW__)
    __m512i low = _mm512_packs_epi32(_mm512_cvtps_epi32(four[0]), _mm512_cvtps_epi32(four[1]));
    __m512i high = _mm512_packs_epi32(_mm512_cvtps_epi32(four[2]), _mm512_cvtps_epi32(four[3]));
    __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    _mm512_storeu_si512(bytes, _mm512_permutexvar_epi32(order, _mm512_packus_epi16(low, high)));
#elif VECTOR_LANES == 8 && defined(__AVX2__)
    __m256i low = _mm256_packs_epi32(_mm256_cvtps_epi32(four[0]), _mm256_cvtps_epi32(four[1]));
    __m256i high = _mm256_packs_epi32(_mm256_cvtps_epi32(four[2]), _mm256_cvtps_epi32(four[3]));
    __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    __m256i packed = _mm256_permutevar8x32_epi32(_mm256_packus_epi16(low, high), order);
    memcpy(bytes, &packed, sizeof packed);
#else
    for (size_t v = 0; v < 4; v++)
        store_low_bytes(bytes + v * LANES, LANES, (ints)(clamp(four[v], 0, 255) + ROUNDER));
#endif
}

typedef union {
    floats whole;
    sum_parts eights[LANES / SUM_PARTS];
} split_floats;

INLINE sum_parts accumulate(sum_parts sum, floats terms) {
    split_floats split = {terms};
    UNROLLED for (int i = 0; i < LANES / SUM_PARTS; i++) {
        sum += split.eights[i];
    }
    return sum;
}

INLINE float total(sum_parts x) {
    return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
}

/* 2^n * exp(r) with |r| <= ln(2) / 2, where six terms of the series leave an error near 1e-7.
 * Below the range it gives zero, since subnormal products are slow. */
INLINE floats exp_lanes(floats x) {
    ints in_range = x > splat(-60);
    x = clamp(x, -60, 60);
    floats n = (x * 1.44269504f + ROUNDER) - ROUNDER;
    floats r = (x - n * 0.693359375f) + n * 2.12194440e-4f;
    floats series = ((r * (1.f / 720) + 1.f / 120) * r + 1.f / 24) * r + 1.f / 6;
    series = ((series * r + 0.5f) * r + 1) * r + 1;
    ints power = (__builtin_convertvector(n, ints) + 127) << 23;
    return series * (floats)(power & in_range);
}

INLINE floats sigmoid_lanes(floats x) {
    return 1 / (1 + exp_lanes(-x));
}

INLINE floats tanh_lanes(floats x) {
    return 1 - 2 / (1 + exp_lanes(x + x));
}

static void tanh_values(float *values, int count) {
    for (int i = 0; i < count; i += LANES)
        store(values + i, count - i, tanh_lanes(load(values + i, count - i, 0)));
}

static void gate(float *values, const float *gates, int count) {
    for (int i = 0, left = count; left > 0; i += LANES, left -= LANES) {
        floats opening = sigmoid_lanes(load(gates + i, left, 0));
        store(values + i, left, load(values + i, left, 0) * opening);
    }
}

static void lstm(const float *gates, float *cell, float *hidden, int count) {
    const size_t part = count;
    for (int i = 0, left = count; left > 0; i += LANES, left -= LANES) {
        floats input = sigmoid_lanes(load(gates + i, left, 0));
        floats forget = sigmoid_lanes(load(gates + part + i, left, 0));
        floats candidate = tanh_lanes(load(gates + 2 * part + i, left, 0));
        floats output = sigmoid_lanes(load(gates + 3 * part + i, left, 0));
        floats memory = forget * load(cell + i, left, 0) + input * candidate;
        store(cell + i, left, memory);
        store(hidden + i, left, output * tanh_lanes(memory));
    }
}

static void exp_doubled(float *values, int count) {
    for (int i = 0; i < count; i += LANES) {
        floats doubled = load(values + i, count - i, 0) * 2;
        store(values + i, count - i, exp_lanes(clamp(doubled, -59, 59)));
    }
}

/* tanh(k + q) = 1 - 2 / (1 + exp(2k) exp(2q)), which leaves one division for each term. */
static void additive_scores(const float *exp_keys, const float *exp_query, const float *weights,
                            int cells, int width, float *scores) {
    for (int cell = 0; cell < cells; cell++, exp_keys += width) {
        sum_parts sum = {0};
        for (int i = 0, left = width; left > 0; i += LANES, left -= LANES) {
            floats product = load(exp_keys + i, left, 0) * load(exp_query + i, left, 0);
            sum = accumulate(sum, load(weights + i, left, 0) * (1 - 2 / (1 + product)));
        }
        scores[cell] = total(sum);
    }
}

INLINE floats swapped(floats x, int apart) {
    floats others;
    UNROLLED for (int i = 0; i < LANES; i++) {
        others[i] = x[i ^ apart];
    }
    return others;
}

INLINE float largest_lane(floats x) {
    UNROLLED for (int apart = LANES / 2; apart > 0; apart /= 2) {
        x = larger(swapped(x, apart), x);
    }
    return x[0];
}

static float largest(const float *values, int count) {
    floats best = splat(-INFINITY);
    for (int i = 0; i < count; i += LANES)
        best = larger(load(values + i, count - i, -INFINITY), best);
    return largest_lane(best);
}

static float log_sum_exp(const float *values, int count) {
    float peak = largest(values, count);
    sum_parts sum = {0};
    for (int i = 0; i < count; i += LANES)
        sum = accumulate(sum, exp_lanes(load(values + i, count - i, -INFINITY) - peak));
    /* In double, so that libm's last bit, which varies with the CPU, is rounded away. */
    return (float)(peak + log((double)total(sum)));
}

static void softmax(float *values, int count) {
    float peak = largest(values, count);
    sum_parts sum = {0};
    for (int i = 0; i < count; i += LANES) {
        floats share = exp_lanes(load(values + i, count - i, -INFINITY) - peak);
        store(values + i, count - i, share);
        sum = accumulate(sum, share);
    }
    float whole = MAX(total(sum), 1);
    for (int i = 0; i < count; i += LANES)
        store(values + i, count - i, load(values + i, count - i, 0) / whole);
}

static byte_coding quantise(const float *values, int count, float least_step, uint8_t *bytes) {
    floats high = splat(0), low = splat(0);
    int i = 0;
    for (; i + 4 * LANES <= count; i += 4 * LANES) { /* four at once, so that few wait on another */
        floats highs = splat(0), lows = splat(0);
        UNROLLED for (int part = 0; part < 4 * LANES; part += LANES) {
            highs = larger(load(values + i + part, LANES, 0), highs);
            lows = smaller(load(values + i + part, LANES, 0), lows);
        }
        high = larger(highs, high);
        low = smaller(lows, low);
    }
    for (; i < count; i += LANES) {
        floats lanes = load(values + i, count - i, 0);
        high = larger(lanes, high);
        low = smaller(lanes, low);
    }
    float below = largest_lane(-low);
    byte_coding coding = {.step = (largest_lane(high) + below) / 255 + 1e-30f};
    coding.step = MAX(coding.step, least_step);
    coding.zero = (below / coding.step + ROUNDER) - ROUNDER;
    float gain = 1 / coding.step;
    for (i = 0; i + 4 * LANES <= count; i += 4 * LANES) {
        floats levels[4];
        UNROLLED for (size_t v = 0; v < 4; v++) {
            levels[v] = load(values + i + v * LANES, LANES, 0) * gain + coding.zero;
        }
        store_four_as_bytes(bytes + i, levels);
    }
    for (; i < count; i += LANES) {
        floats levels = load(values + i, count - i, 0) * gain + coding.zero;
        store_low_bytes(bytes + i, count - i, (ints)(clamp(levels, 0, 255) + ROUNDER));
    }
    return coding;
}

#define VECTOR_KERNELS                                                                             \
    .quantise = quantise, .tanh = tanh_values, .gate = gate, .lstm = lstm,                         \
    .additive_scores = additive_scores, .exp_doubled = exp_doubled, .log_sum_exp = log_sum_exp,    \
    .softmax = softmax, .largest = largest

#endif
