/* Self-attention in 16-bit whole numbers. Their sums are exact in any order, so each instruction
 * set may pair and tile them its own way and still give the same bits. The including file defines
 * prepare_table and multiply_pairs, which answers QUERY_ROWS at once. */
#include "kernels/int16_layout.h"

enum {
    PAIRED = 2 * LANES, /* numbers in a vector of pairs: lane i holds i and i + LANES */
    /* Together these keep a mix of values within 32 bits. */
    LARGEST_VALUE = 2047,
    MOST_WEIGHT = 1000000,
};

INLINE floats magnitudes(floats x) {
    return (floats)((ints)x & INT32_MAX);
}

/* Rounding leaves each number in its float's lowest bits. */
INLINE ints pair_up(floats low, floats high) {
    return (ints)(((unsigned_ints)(low + ROUNDER) & 0xffff) | (unsigned_ints)(high + ROUNDER)
                                                                  << 16);
}

INLINE size_t pair_count(int count) {
    return count / PAIRED * LANES + MIN(count % PAIRED, LANES);
}

/* A head's rows lie too far apart for the CPU to foresee. */
INLINE void prefetch_row(const head_rows *head, const float *rows, int token) {
    for (int i = 0; i < head->width; i += PANEL)
        prefetch(rows, (token * head->stride + i) * sizeof *rows);
}

/* Returns the step. Pairs are written `apart` lanes from each other. */
INLINE float code_row(const float *row, int width, float limit, int32_t *pairs, size_t apart) {
    floats sizes = splat(0);
    for (int i = 0; i < width; i += LANES)
        sizes = larger(magnitudes(load(row + i, width - i, 0)), sizes);
    float step = largest_lane(sizes) / limit + 1e-30f, gain = 1 / step;
    for (int i = 0; i < width; i += PAIRED) {
        floats low = load(row + i, width - i, 0) * gain;
        floats high = i + LANES < width ? load(row + i + LANES, width - i - LANES, 0) : splat(0);
        ints coded = pair_up(clamp(low, -limit, limit), clamp(high * gain, -limit, limit));
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            pairs[(i / 2 + lane) * apart] = coded[lane];
        }
    }
    return step;
}

/* A mix runs over tokens, so here it is each channel that has a step. */
static void code_values(const head_rows *head, const int16_layout *at) {
    for (int i = 0; i < head->width; i += LANES) {
        const float *column = head->values + i;
        int left = head->width - i;
        floats sizes = splat(0);
        for (int token = 0; token < head->count; token++)
            sizes = larger(magnitudes(load(column + token * head->stride, left, 0)), sizes);
        floats steps = sizes / (float)LARGEST_VALUE + 1e-30f, gains = 1 / steps;
        store(at->value_steps + i, LANES, steps);
        for (size_t pair = 0; pair < pair_count(head->count); pair++) {
            size_t token = pair / LANES * PAIRED + pair % LANES;
            floats low = load(column + token * head->stride, left, 0), high = splat(0);
            if (token + LANES < (size_t)head->count)
                high = load(column + (token + LANES) * head->stride, left, 0);
            ints coded = pair_up(clamp(low * gains, -LARGEST_VALUE, LARGEST_VALUE),
                                 clamp(high * gains, -LARGEST_VALUE, LARGEST_VALUE));
            memcpy(at->values + pair * at->value_stride + i, &coded, sizeof coded);
        }
    }
}

/* 32760 * 2^x for x <= 0, as whole numbers. The cubic is within one part in 9,000. */
INLINE ints power_of_two(floats x) {
    x = larger(x, splat(-17));
    floats whole = x + ROUNDER, r = x - (whole - ROUNDER);
    floats series = ((r * 1802.093f + 7934.829f) * r + 22711.95f) * r + 32760;
    floats power = (floats)((unsigned_ints)series + ((unsigned_ints)whole << 23));
    return (ints)(power + ROUNDER) & 0x7fff;
}

/* A softmax's numerators, as pairs. Returns their sum. */
static float weigh_scores(float *scores, int count, float step, int32_t *weights) {
    int padded = round_up(count, PAIRED);
    for (int i = count; i < padded; i++)
        scores[i] = -INFINITY;
    floats peaks[2] = {splat(-INFINITY), splat(-INFINITY)};
    for (int i = 0; i < padded; i += PAIRED) {
        peaks[0] = larger(load(scores + i, LANES, 0), peaks[0]);
        peaks[1] = larger(load(scores + i + LANES, LANES, 0), peaks[1]);
    }
    float peak = largest_lane(larger(peaks[0], peaks[1])), gain = step * 1.44269504f;
    ints sums = {0};
    for (int i = 0; i < padded; i += PAIRED) {
        ints low = power_of_two((load(scores + i, LANES, 0) - peak) * gain);
        ints high = power_of_two((load(scores + i + LANES, LANES, 0) - peak) * gain);
        ints pairs = low | high << 16;
        memcpy(weights + i / 2, &pairs, sizeof pairs);
        sums += low + high;
    }
    int sum = 0, shift = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    while (sum >> shift > MOST_WEIGHT)
        shift++;
    uint32_t *pairs = (uint32_t *)weights, both = 0x10001;
    uint32_t half = (1U << shift) / 2 * both, kept = (0xffffU >> shift) * both;
    for (int i = 0; shift > 0 && i < padded / 2; i++)
        pairs[i] = (pairs[i] + half) >> shift & kept;
    return (float)MAX(sum, 1) / (float)(1 << shift);
}

static void attend_int16(const head_rows *head, int first, int end, void *workspace) {
    const int count = head->count, width = head->width;
    const int16_layout at = lay_out_int16(count, width, workspace);
    const float limit = floorf(sqrtf(1e9f / (float)width)); /* keeps a score within 32 bits */
    const matrix products = {at.products, at.product_stride};
    for (int token = 0; token < count; token++) {
        prefetch_row(head, head->keys, token + QUERY_ROWS);
        prefetch_row(head, head->values, token);
        at.key_steps[token] = code_row(head->keys + token * head->stride, width, limit,
                                       at.keys + token, at.key_stride);
    }
    code_values(head, &at);
    const pair_product scoring = {at.queries,        at.keys, at.width / 2, at.key_stride,
                                  pair_count(width), count,   at.key_steps, products};
    const pair_product mixing = {at.weights,        at.values, at.weight_stride, at.value_stride,
                                 pair_count(count), width,     at.value_steps,   products};
    prepare_table(&scoring);
    prepare_table(&mixing);

    for (; first < end; first += QUERY_ROWS) {
        size_t rows = MIN(QUERY_ROWS, end - first);
        float *queries = head->queries + first * head->stride, steps[QUERY_ROWS], sums[QUERY_ROWS];
        for (size_t r = 0; r < rows; r++) {
            prefetch_row(head, head->queries, first + QUERY_ROWS + (int)r);
            steps[r] = code_row(queries + r * head->stride, width, limit,
                                at.queries + r * at.width / 2, 1);
        }
        multiply_pairs(scoring);
        for (size_t r = 0; head->bias && r < rows; r++) {
            float *scores = products.values + r * products.stride, gain = 1 / steps[r];
            for (int i = 0; i < count; i++)
                scores[i] += head->bias[i] * gain;
        }
        for (size_t r = 0; r < rows; r++)
            sums[r] = weigh_scores(products.values + r * products.stride, count, steps[r],
                                   at.weights + r * at.weight_stride);
        multiply_pairs(mixing);
        for (size_t r = 0; r < rows; r++)
            for (int i = 0; i < width; i += LANES)
                store(queries + r * head->stride + i, width - i,
                      load(products.values + r * products.stride + i, LANES, 0) * (1 / sums[r]));
    }
}
