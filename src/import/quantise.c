#include "import/quantise.h"

#include "kernels/kernels.h"

#include <math.h>

/* Rounding a pair adds at most one, so its lane stays within the budget of 128. */
enum { GROUP = 4, LARGEST_PAIR = 127 };

static float *row_of(float_layer layer, int output) {
    return layer.weights + (size_t)output * layer.inputs;
}

float_layer some_outputs(float_layer layer, int first, int count) {
    return (float_layer){count, layer.inputs, row_of(layer, first), layer.bias + first};
}

void scale_outputs(float_layer layer, float factor) {
    for (size_t i = 0; i < (size_t)layer.outputs * layer.inputs; i++)
        layer.weights[i] *= factor;
    for (int output = 0; output < layer.outputs; output++)
        layer.bias[output] *= factor;
}

void smooth_outputs(float_layer layer, smoothing smoothing) {
    for (int output = 0; smoothing.gain && output < layer.outputs; output++) {
        layer.bias[output] -= smoothing.shift[output];
        scale_outputs(some_outputs(layer, output, 1), smoothing.gain[output]);
    }
}

void smooth_inputs(float_layer layer, smoothing smoothing) {
    for (int output = 0; smoothing.gain && output < layer.outputs; output++) {
        float *row = row_of(layer, output);
        double bias = layer.bias[output];
        for (int i = 0; i < layer.inputs; i++) {
            bias += (double)row[i] * smoothing.shift[i];
            row[i] /= smoothing.gain[i];
        }
        layer.bias[output] = (float)bias;
    }
}

/* The step at which no pair of weights overflows; see "Lanes" in docs/model-format.md. */
static float row_scale(const float *row, int inputs) {
    float load = 0;
    for (int i = 0; i < inputs; i += 2) {
        float first = row[i], second = i + 1 < inputs ? row[i + 1] : 0;
        load = MAX(load, MAX(fabsf(first + second), MAX(fabsf(first), fabsf(second))));
    }
    return MAX(load / LARGEST_PAIR, 1e-20f);
}

/* In [rows / 16][depth / 4][16][4]. */
static size_t packed_place(size_t output, size_t input, size_t depth) {
    size_t lane = output % PANEL;
    return (output - lane) * depth + (input - input % GROUP) * PANEL + lane * GROUP + input % GROUP;
}

void add_int8_layer(model_writer *writer, const char *name, float_layer layer) {
    int rows = round_up(layer.outputs, PANEL), depth = round_up(layer.inputs, GROUP);
    arena scratch = {0};
    int8_t *packed = arena_alloc(&scratch, rows, depth);
    float *scales = arena_alloc(&scratch, rows, sizeof *scales);
    float *bias = arena_alloc(&scratch, rows, sizeof *bias);
    writer->failed |= scratch.failed;
    for (int output = 0; !writer->failed && output < layer.outputs; output++) {
        const float *row = row_of(layer, output);
        scales[output] = row_scale(row, layer.inputs);
        bias[output] = layer.bias[output];
        for (int i = 0; i < layer.inputs; i++)
            packed[packed_place(output, i, depth)] = (int8_t)lrintf(row[i] / scales[output]);
    }
    writer_add_int8(writer, name, packed, layer.outputs, depth, "span", 1);
    writer_add_floats(writer, name, "scale", scales, rows, 0);
    writer_add_floats(writer, name, "bias", bias, rows, 0);
    arena_free(&scratch);
}

/* The finest step at which a group keeps to its budget; see "Groups" in docs/model-format.md.
 * Weights keep seven bits: that changes 4% of smolvlm-256m's greedy tokens, and four change 34%. */
static float group_scale(const float *weights) {
    double largest = 1e-18, squares[2] = {0};
    for (int i = 0; i < SCALE_GROUP; i++) {
        largest = MAX(largest, fabsf(weights[i]));
        squares[i / 2 % 2] += (double)weights[i] * weights[i];
    }
    double length = sqrt(MAX(squares[0], squares[1]));
    return (float)MAX(largest / (WEIGHT_RAISE - 1), length / (LONGEST_WEIGHT_LANE - LANE_ROUNDING));
}

void add_grouped_layer(model_writer *writer, const char *name, float_layer layer) {
    int rows = round_up(layer.outputs, PANEL), groups = layer.inputs / SCALE_GROUP;
    arena scratch = {0};
    int8_t *packed = arena_alloc(&scratch, rows, layer.inputs);
    float *scales = arena_alloc(&scratch, (size_t)rows * groups, sizeof *scales);
    float *bias = arena_alloc(&scratch, rows, sizeof *bias);
    writer->failed |= scratch.failed;
    for (int output = 0; !writer->failed && output < layer.outputs; output++) {
        const float *row = row_of(layer, output);
        bias[output] = layer.bias[output];
        for (int first = 0; first < layer.inputs; first += SCALE_GROUP) {
            float scale = group_scale(row + first);
            size_t group = (size_t)(output / PANEL) * groups + first / SCALE_GROUP;
            scales[group * PANEL + output % PANEL] = scale;
            for (int i = first; i < first + SCALE_GROUP; i++)
                packed[packed_place(output, i, layer.inputs)] = (int8_t)lrintf(row[i] / scale);
        }
    }
    for (size_t i = 0; !writer->failed && i < (size_t)rows * layer.inputs; i++)
        packed[i] = (int8_t)(packed[i] + WEIGHT_RAISE);
    writer_add_int8(writer, name, packed, layer.outputs, layer.inputs, "group", SCALE_GROUP);
    writer_add_floats(writer, name, "scale", scales, rows / PANEL, groups * PANEL);
    writer_add_floats(writer, name, "bias", bias, rows, 0);
    arena_free(&scratch);
}

float round_to_bytes(const float *values, int count, uint8_t *bytes) {
    float largest = 1e-18f;
    for (int i = 0; i < count; i++)
        largest = MAX(largest, fabsf(values[i]));
    float scale = largest / INT8_MAX;
    for (int i = 0; i < count; i++)
        bytes[i] = (uint8_t)(lrintf(values[i] / scale) - INT8_MIN);
    return scale;
}
