/* The float kernels of attention and of Transformer blocks, under the rules of vector_body.h. */
#ifndef TRANSFORMER_BODY_H
#define TRANSFORMER_BODY_H

#include "kernels/vector_body.h"

/* AVX-512 has twice the registers. */
enum { MIX_ROWS = 6, MIX_VECTORS = LANES == 16 ? 4 : 2, MOST_SUMS = MIX_ROWS * MIX_VECTORS };
enum { NORMALISED_ROWS = 4 };

static void add(float *values, const float *others, int count) {
    for (int i = 0; i < count; i++)
        values[i] += others[i];
}

static float dot(const float *a, const float *b, int count) {
    sum_parts sum = {0};
    for (int i = 0; i < count; i += LANES)
        sum = accumulate(sum, load(a + i, count - i, 0) * load(b + i, count - i, 0));
    return total(sum);
}

/* Each sum waits for its last term, so several rows are summed side by side. */
INLINE void normalise_rows(const layer_norm *norm, const float *input, size_t rows, float *output) {
    const size_t width = norm->width;
    sum_parts sums[NORMALISED_ROWS] = {0}, squares[NORMALISED_ROWS] = {0};
    float means[NORMALISED_ROWS], gains[NORMALISED_ROWS];
    for (size_t i = 0; i < width; i += LANES)
        UNROLLED for (size_t r = 0; r < rows; r++) {
            sums[r] = accumulate(sums[r], load(input + r * width + i, LANES, 0));
        }
    UNROLLED for (size_t r = 0; r < rows; r++) {
        means[r] = total(sums[r]) / (float)width;
    }
    for (size_t i = 0; i < width; i += LANES)
        UNROLLED for (size_t r = 0; r < rows; r++) {
            floats centred = load(input + r * width + i, LANES, 0) - means[r];
            squares[r] = accumulate(squares[r], centred * centred);
        }
    UNROLLED for (size_t r = 0; r < rows; r++) {
        gains[r] = 1 / sqrtf(total(squares[r]) / (float)width + norm->epsilon);
    }
    for (size_t i = 0; i < width; i += LANES) {
        floats gain = load(norm->gain + i, LANES, 0), bias = load(norm->bias + i, LANES, 0);
        UNROLLED for (size_t r = 0; r < rows; r++) {
            floats unit = (load(input + r * width + i, LANES, 0) - means[r]) * gains[r];
            store(output + r * width + i, LANES, unit * gain + bias);
        }
    }
}

static void normalise(const layer_norm *norm, const float *input, int rows, float *output) {
    size_t at = 0, width = norm->width;
    for (; rows >= NORMALISED_ROWS; rows -= NORMALISED_ROWS, at += NORMALISED_ROWS * width)
        normalise_rows(norm, input + at, NORMALISED_ROWS, output + at);
    for (; rows > 0; rows--, at += width)
        normalise_rows(norm, input + at, 1, output + at);
}

static void rms_normalise(const layer_norm *norm, const float *input, int rows, float *output) {
    const int width = norm->width;
    for (int row = 0; row < rows; row++, input += width, output += width) {
        float gain = 1 / sqrtf(dot(input, input, width) / (float)width + norm->epsilon);
        for (int i = 0; i < width; i += LANES)
            store(output + i, LANES,
                  load(input + i, LANES, 0) * gain * load(norm->gain + i, LANES, 0));
    }
}

/* max(x, 0) less |x| times the normal tail, which is Abramowitz and Stegun's 26.2.19 rewritten:
 * half the inverse of a polynomial's 16th power, within 1.5e-7. */
static void gelu(float *values, int count) {
    for (int i = 0; i < count; i += LANES) {
        floats x = load(values + i, LANES, 0);
        floats size = (floats)((ints)x & INT32_MAX), a = smaller(size, splat(12));
        floats power = (a * 0.0000053830f + 0.0000488906f) * a + 0.0000380036f;
        power = (((power * a + 0.0032776263f) * a + 0.0211410061f) * a + 0.0498673470f) * a + 1;
        UNROLLED for (int doubling = 0; doubling < 4; doubling++) {
            power *= power;
        }
        store(values + i, LANES, ((x + size) - a / power) * 0.5f);
    }
}

/* The approximation x (1 + tanh(u)) / 2 that SigLIP was trained with, as x sigmoid(2u). */
static void tanh_gelu(float *values, int count) {
    for (int i = 0; i < count; i += LANES) {
        floats x = load(values + i, LANES, 0);
        store(values + i, LANES, x / (1 + exp_lanes(x * (x * x * -0.0713548163f - 1.59576912f))));
    }
}

/* `height` sums of `vectors` vectors each stay in registers; the last has `left` lanes. */
INLINE void mix_tile(matrix weights, const float *rows, size_t stride, int count, int height,
                     int vectors, int left, matrix sums) {
    floats tile[MOST_SUMS];
    UNROLLED for (int i = 0; i < height * vectors; i++) {
        tile[i] = splat(0);
    }
    for (int k = 0; k < count; k++, rows += stride) {
        UNROLLED for (int r = 0; r < height; r++) {
            float weight = weights.values[r * weights.stride + k];
            UNROLLED for (int v = 0; v < vectors; v++) {
                tile[r * vectors + v] += load(rows + (size_t)v * LANES, left, 0) * weight;
            }
        }
    }
    UNROLLED for (int r = 0; r < height; r++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            store(sums.values + r * sums.stride + (size_t)v * LANES, left, tile[r * vectors + v]);
        }
    }
}

INLINE int mix_bands(matrix weights, int row, int outputs, const float *rows, size_t stride,
                     int count, int width, matrix sums, int height, int vectors) {
    for (; row + height <= outputs; row += height) {
        matrix own = {weights.values + row * weights.stride, weights.stride};
        matrix target = {sums.values + row * sums.stride, sums.stride};
        int i = 0, step = vectors * LANES;
        for (; i + step <= width; i += step, target.values += step)
            mix_tile(own, rows + i, stride, count, height, vectors, LANES, target);
        for (; i < width; i += LANES, target.values += LANES)
            mix_tile(own, rows + i, stride, count, height, 1, width - i, target);
    }
    return row;
}

static void mix_rows(matrix weights, int outputs, const float *rows, size_t stride, int count,
                     int width, matrix sums) {
    int row =
        mix_bands(weights, 0, outputs, rows, stride, count, width, sums, MIX_ROWS, MIX_VECTORS);
    row = mix_bands(weights, row, outputs, rows, stride, count, width, sums, 3, MIX_VECTORS);
    mix_bands(weights, row, outputs, rows, stride, count, width, sums, 1, 64 / LANES);
}

#define TRANSFORMER_KERNELS                                                                        \
    .add = add, .dot = dot, .normalise = normalise, .rms_normalise = rms_normalise, .gelu = gelu,  \
    .tanh_gelu = tanh_gelu, .mix_rows = mix_rows

#endif
