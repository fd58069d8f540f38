/* Runs every kernel set on seeded odd shapes against plain loops. Prints each set's name with a
 * hash of all its results, which must be the same on every CPU. */
#include "../check.h"
#include "kernels/kernels.h"

#include <math.h>
#include <string.h>

extern const kernels kernels_emulated_vnni, kernels_emulated_amx;

static uint32_t seed;
static uint64_t hash;

static int below(int limit) {
    seed = seed * 1664525 + 1013904223;
    return (int)((seed >> 8) % (unsigned)limit);
}

static float *random_floats(arena *arena, int count, float reach) {
    float *values = arena_alloc(arena, count, sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = reach * (float)(below(2001) - 1000) / 1000;
    return values;
}

/* Half of the buffers are all 255, the worst case for 16-bit sums. */
static uint8_t *random_bytes(arena *arena, int count) {
    uint8_t *bytes = arena_alloc(arena, count, 1);
    for (int i = 0, extreme = below(2); i < count; i++)
        bytes[i] = extreme ? 255 : (uint8_t)below(256);
    return bytes;
}

static void remember(const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
}

static size_t packed_index(const layer *layer, int output, int k) {
    return ((size_t)(output / 16) * (layer->depth / 4) + k / 4) * 64 + (size_t)(output % 16) * 4 +
           k % 4;
}

/* Lanes use up to their whole budget of 128 in each direction. */
static void fill_weights(const layer *layer, int8_t *packed) {
    for (int output = 0; output < layer->outputs; output++) {
        int left[2][2] = {0};
        for (int k = 0; k < layer->depth; k++) {
            if (k % (4 * layer->span) == 0)
                left[0][0] = left[0][1] = left[1][0] = left[1][1] = 128;
            int negative = below(2), *budget = &left[k / 2 % 2][negative];
            int size = below(3) ? below(*budget + 1) : *budget;
            size = MIN(size, 127 + negative);
            *budget -= size;
            packed[packed_index(layer, output, k)] = (int8_t)(negative ? -size : size);
        }
    }
}

static row_set spaced_rows(arena *arena, int rows, int pitch, int extra) {
    int32_t *offsets = arena_alloc(arena, rows, sizeof *offsets);
    for (int row = 0; row < rows; row++)
        offsets[row] = row * pitch;
    return (row_set){random_bytes(arena, rows * pitch + extra), offsets};
}

/* Lines of pixels with a gap between them, in a buffer that ends with the last window. */
static row_set bordered_rows(arena *arena, int rows, int window) {
    int32_t *offsets = arena_alloc(arena, rows, sizeof *offsets);
    int pitch = 1 + below(50), columns = 1 + below(20), gap = below(2) ? 2 * pitch : below(99);
    for (int row = 0; row < rows; row++)
        offsets[row] = row * pitch + row / columns * gap;
    return (row_set){random_bytes(arena, offsets[rows - 1] + window), offsets};
}

static float expected_value(const int8_product *product, int row, int output) {
    const layer *layer = product->layer;
    const uint8_t *input = product->input.base + product->input.offsets[row];
    int length = layer->depth / product->segments, sum = 0;
    for (int k = 0; k < layer->depth; k++)
        sum += input[k / length * product->segment_stride + k % length] *
               layer->packed[packed_index(layer, output, k)];
    float value = (float)sum;
    if (product->codings) {
        byte_coding coding = product->codings[row];
        value = (value - coding.zero * product->weight_sums[output]) * coding.step;
    }
    value = value * layer->scale[output] + layer->bias[output];
    if (product->residual.base)
        value += (float)product->residual.base[product->residual.offsets[row] + output] *
                 layer->residual_scale[output];
    return value;
}

static void check_product(const machine *machine, arena *arena) {
    int8_product product = {.rows = 1 + below(below(3) ? 30 : 90)};
    layer layer = {.span = below(2) ? 4 : 1};
    product.layer = &layer;
    product.segments = 1 + below(3);
    product.float_output = below(2);
    int length = 4 * layer.span * (1 + below(below(4) ? 5 : 40));
    if (below(2))
        length = round_up(length, 64); /* as AMX needs */
    product.segment_stride = length + below(7);
    layer.depth = length * product.segments;
    layer.outputs = PANEL * (1 + below(7));
    int8_t *packed = arena_alloc(arena, layer.outputs, layer.depth);
    fill_weights(&layer, packed);
    layer.packed = packed;
    layer.scale = random_floats(arena, layer.outputs, 0.01f);
    layer.bias = random_floats(arena, layer.outputs, 200);
    layer.residual_scale = random_floats(arena, layer.outputs, 1);
    product.input = bordered_rows(arena, product.rows, product.segments * product.segment_stride);
    if (!product.float_output && below(2))
        product.residual = spaced_rows(arena, product.rows, layer.outputs + 3, 0);
    if (product.float_output && below(2)) {
        product.codings = (const byte_coding *)random_floats(arena, 2 * product.rows, 9);
        product.weight_sums = random_floats(arena, layer.outputs, 500);
    }
    int size = layer.outputs * (product.float_output ? 4 : 1);
    product.output = spaced_rows(arena, product.rows, size + 4, 0);
    memset(product.output.base, 77, (size_t)product.rows * (size + 4));

    multiply_int8(machine, &product);
    for (int row = 0; row < product.rows; row++) {
        const uint8_t *actual = product.output.base + product.output.offsets[row];
        for (int i = 0; i < layer.outputs; i++) {
            float value = expected_value(&product, row, i);
            CHECK(product.float_output ? ((const float *)actual)[i] == value
                                       : actual[i] == lrintf(fminf(fmaxf(value, 0), 255)));
        }
        CHECK(actual[size] == 77);
        remember(actual, size);
    }
}

/* Each row of input is a multiple of some output's weights, which gives its lanes their most. */
static void check_bounded_product(const machine *machine, arena *arena) {
    int groups = 1 + below(4), rows = 1 + below(20);
    layer layer = {.outputs = PANEL * (1 + below(5)), .depth = groups * SCALE_GROUP, .span = 1};
    int8_t *packed = arena_alloc(arena, layer.outputs, layer.depth);
    fill_weights(&layer, packed);
    layer.packed = packed;
    layer.scale = random_floats(arena, layer.outputs, 0.01f);
    layer.bias = random_floats(arena, layer.outputs, 2);
    lane_bounds bounds = {random_floats(arena, PANEL * groups, 1),
                          arena_alloc(arena, (size_t)layer.outputs * groups * 2, sizeof(int16_t))};
    machine->kernels->bound_lanes(&layer, bounds);
    float *weight_sums = random_floats(arena, layer.outputs, 0);
    for (int i = 0; i < layer.outputs * layer.depth; i++)
        weight_sums[i / layer.depth] +=
            (float)packed[packed_index(&layer, i / layer.depth, i % layer.depth)];
    byte_coding *codings = arena_alloc(arena, rows, sizeof *codings);
    int8_product product = {&layer,
                            rows,
                            spaced_rows(arena, rows, layer.depth, 0),
                            .segments = 1,
                            .output = spaced_rows(arena, rows, layer.outputs * 4, 0),
                            .float_output = true,
                            .codings = codings,
                            .weight_sums = weight_sums,
                            .lane_sums = bounds.sums};
    for (int row = 0; row < rows; row++) {
        float *values = random_floats(arena, layer.depth, 1), factor = (float)(below(201) - 100);
        for (int k = 0, output = below(layer.outputs); k < layer.depth; k++)
            values[k] += factor * (float)packed[packed_index(&layer, output, k)];
        float least = machine->kernels->least_step(values, layer.depth, bounds.gains);
        CHECK(least <= (fabsf(factor) * 128 + 1) * 4 / 61); /* as if all were at their largest */
        codings[row] = machine->kernels->quantise(values, layer.depth, least,
                                                  product.input.base + product.input.offsets[row]);
    }
    multiply_int8(machine, &product);
    const float *actual = (const float *)product.output.base;
    for (int i = 0; i < rows * layer.outputs; i++)
        CHECK(actual[i] == expected_value(&product, i / layer.outputs, i % layer.outputs));
    remember(actual, sizeof *actual * rows * layer.outputs);
}

static float expected_grouped(const grouped_product *product, size_t row, int output) {
    const layer *layer = product->layer;
    size_t groups = layer->depth / SCALE_GROUP;
    float total = 0;
    for (size_t group = 0; group < groups; group++) {
        const input_group *input = &product->input[group * product->rows + row];
        int sum = 0;
        for (size_t k = group * SCALE_GROUP; k < (group + 1) * SCALE_GROUP; k++)
            sum += input->bytes[k % SCALE_GROUP] *
                   (layer->packed[packed_index(layer, output, (int)k)] - 64);
        float scale =
            layer->group_scales[(output / PANEL * groups + group) * PANEL + output % PANEL];
        total += (float)sum * scale * input->step;
    }
    return total + layer->bias[output];
}

/* Each lane is near its longest, and a multiple of `like`, with which it then has its largest sum.
 */
static void fill_grouped_weights(const layer *layer, const float *like, int8_t *packed) {
    for (int output = 0; output < layer->outputs; output++)
        for (int first = 0; first < layer->depth; first += SCALE_GROUP) {
            float squares[2] = {1e-9f, 1e-9f}, weights[SCALE_GROUP], sign = below(2) ? 1 : -1;
            for (int k = 0; k < SCALE_GROUP; k++) {
                weights[k] = output % 2 ? sign * like[first + k] : (float)(below(201) - 100);
                squares[k / 2 % 2] += weights[k] * weights[k];
            }
            for (int k = 0; k < SCALE_GROUP; k++) {
                int weight = (int)(weights[k] * 128 / sqrtf(squares[k / 2 % 2]));
                packed[packed_index(layer, output, first + k)] =
                    (int8_t)(64 + MAX(-63, MIN(63, weight)));
            }
        }
}

static void check_group_budget(const kernels *set, const layer *layer, int8_t *packed) {
    size_t size = (size_t)layer->outputs * layer->depth;
    CHECK(lanes_fit(layer));
    int output = below(layer->outputs), first = layer->depth - SCALE_GROUP + 2 * below(2);
    int8_t *lane[SCALE_GROUP / 2];
    for (int i = 0; i < COUNT_OF(lane); i++) {
        lane[i] = &packed[packed_index(layer, output, first + i / 2 * 4 + i % 2)];
        *lane[i] = below(2) ? 64 + 32 : 64 - 32;
    }
    CHECK(set->groups_fit(packed, size));
    *lane[below(COUNT_OF(lane))] = 64 + 33;
    CHECK(!set->groups_fit(packed, size));
    for (int i = 0; i < COUNT_OF(lane); i++)
        *lane[i] = 64;
    *lane[below(COUNT_OF(lane))] = below(2) ? 0 : INT8_MIN;
    CHECK(!set->groups_fit(packed, size));
    CHECK(!lanes_fit(layer));
}

static void check_grouped_product(const machine *machine, arena *arena) {
    int rows = 1 + below(below(2) ? 9 : 40), groups = 1 + below(below(4) ? 7 : 19);
    layer layer = {.outputs = PANEL * (1 + below(5)), .depth = groups * SCALE_GROUP};
    int count = rows * layer.depth, is_extreme = below(2);
    layer.group_scales = random_floats(arena, layer.outputs * groups, 0.01f);
    layer.bias = random_floats(arena, layer.outputs, 2);
    float *values = random_floats(arena, count, 5);
    for (int i = 0; is_extreme && i < count; i++)
        values[i] = i % 8 < 6 ? -5 : 5;
    int8_t *packed = arena_alloc(arena, layer.outputs, layer.depth);
    fill_grouped_weights(&layer, values, packed);
    layer.packed = packed;
    input_group *input = arena_alloc(arena, (size_t)rows * groups, sizeof *input);
    for (size_t row = 0; row < (size_t)rows; row++)
        machine->kernels->quantise_groups(values + row * layer.depth, layer.depth, input + row,
                                          rows);
    for (int i = 0; i < count; i++) {
        const input_group *own = &input[i % layer.depth / SCALE_GROUP * rows + i / layer.depth];
        float error = fabsf((float)own->bytes[i % SCALE_GROUP] * own->step - values[i]);
        CHECK(own->step <= 5.001f / 63 && error <= 0.501f * own->step);
    }
    matrix output = {random_floats(arena, rows * layer.outputs, 1), layer.outputs};
    grouped_product product = {&layer, rows, input, output};
    multiply_grouped(machine, &product);
    for (int i = 0; i < rows * layer.outputs; i++)
        CHECK(output.values[i] == expected_grouped(&product, i / layer.outputs, i % layer.outputs));
    remember(output.values, sizeof(float) * rows * layer.outputs);
    check_group_budget(machine->kernels, &layer, packed);
}

static void expect_near(float actual, double expected) {
    CHECK(fabs(actual - expected) <= 1e-5 * fmax(1, fabs(expected)));
    remember(&actual, sizeof actual);
}

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

static float *copy_of(arena *arena, const float *values, int count) {
    return memcpy(arena_alloc(arena, count, sizeof *values), values, count * sizeof *values);
}

static void check_activations(const kernels *set, arena *arena) {
    int n = 1 + below(300);
    float reach = below(2) ? 3 : 200;
    const float *x = random_floats(arena, n, reach), *gates = random_floats(arena, 4 * n, reach);
    float *squashed = copy_of(arena, x, n), *gated = copy_of(arena, x, n),
          *shares = copy_of(arena, x, n);
    float *cell = copy_of(arena, x, n), *hidden = copy_of(arena, x, n);
    uint8_t *bytes = arena_alloc(arena, n, 1);
    set->tanh(squashed, n);
    set->gate(gated, gates, n);
    set->softmax(shares, n);
    set->lstm(gates, cell, hidden, n);
    byte_coding coding = set->quantise(x, n, 0, bytes);
    double total = 0;
    for (int i = 0; i < n; i++)
        total += exp((double)x[i]);
    expect_near(set->log_sum_exp(x, n), log(total));
    for (int i = 0; i < n; i++) {
        expect_near(squashed[i], tanh((double)x[i]));
        expect_near(gated[i], x[i] * sigmoid(gates[i]));
        expect_near(shares[i], exp((double)x[i]) / total);
        double memory =
            sigmoid(gates[n + i]) * x[i] + sigmoid(gates[i]) * tanh((double)gates[2 * n + i]);
        expect_near(cell[i], memory);
        expect_near(hidden[i], sigmoid(gates[3 * n + i]) * tanh(memory));
        CHECK(fabsf(((float)bytes[i] - coding.zero) * coding.step - x[i]) <= coding.step * 0.51f);
    }
    remember(bytes, n);
}

static void check_attention(const kernels *set, arena *arena) {
    int cells = 1 + below(20), width = 1 + below(150);
    const float *keys = random_floats(arena, cells * width, 20),
                *query = random_floats(arena, width, 20);
    const float *weights = random_floats(arena, width, 0.2f);
    float *exp_keys = copy_of(arena, keys, cells * width),
          *exp_query = copy_of(arena, query, width);
    float *scores = random_floats(arena, cells, 1);
    set->exp_doubled(exp_keys, cells * width);
    set->exp_doubled(exp_query, width);
    set->additive_scores(exp_keys, exp_query, weights, cells, width, scores);
    for (int cell = 0; cell < cells; cell++) {
        double score = 0;
        for (int i = 0; i < width; i++)
            score += weights[i] * tanh((double)keys[cell * width + i] + query[i]);
        expect_near(scores[cell], score);
    }
}

static void check_mixing(const kernels *set, arena *arena) {
    size_t outputs = 1 + below(17), count = 1 + below(20), width = 1 + below(150);
    size_t stride = width + below(3);
    float *weights = random_floats(arena, (int)(outputs * count), 0.1f);
    const float *rows = random_floats(arena, (int)(count * stride), 20);
    float *sums = arena_alloc(arena, outputs * (width + 1), sizeof *sums);
    set->mix_rows((matrix){weights, count}, (int)outputs, rows, stride, (int)count, (int)width,
                  (matrix){sums, width + 1});
    for (size_t row = 0; row < outputs; row++, sums += width + 1) {
        for (size_t i = 0; i < width; i++) {
            double sum = 0;
            for (size_t k = 0; k < count; k++)
                sum += (double)weights[row * count + k] * rows[k * stride + i];
            expect_near(sums[i], sum);
        }
        CHECK(sums[width] == 0);
    }
}

static void expect_attended(const head_rows *head, const float *query, const float *output) {
    double shares[1100], total = 0, peak = -INFINITY;
    for (int token = 0; token < head->count; token++) {
        shares[token] = head->bias ? head->bias[token] : 0;
        for (int i = 0; i < head->width; i++)
            shares[token] += (double)query[i] * head->keys[token * head->stride + i];
        peak = fmax(peak, shares[token]);
    }
    for (int token = 0; token < head->count; token++)
        total += shares[token] = exp(shares[token] - peak);
    for (int i = 0; i < head->width; i++) {
        double mix = 0;
        for (int token = 0; token < head->count; token++)
            mix += shares[token] / total * head->values[token * head->stride + i];
        CHECK(fabs(output[i] - mix) < 0.004);
    }
    remember(output, head->width * sizeof *output);
}

/* A flat picture, whose tokens are all alike and at their limits, is the worst case for sums. */
static void check_int16_attention(const kernels *set, arena *arena) {
    int count = 1 + below(below(8) ? 70 : 1100), width = 1 + below(80), stride = 3 * width + 1;
    float *rows = random_floats(arena, count * stride, 1);
    for (int i = 0, is_flat = below(4) == 0; is_flat && i < count * stride; i++)
        rows[i] = -1;
    const float *before = copy_of(arena, rows, count * stride);
    head_rows head = {count, width, stride, rows, rows + width, rows + width + width, NULL};
    if (below(2))
        head.bias = random_floats(arena, count, 2);
    int first = below(count), end = first + 1 + below(below(4) ? 8 : 40);
    end = MIN(end, count);
    set->attend_int16(&head, first, end, arena_alloc(arena, int16_attention_size(count, width), 1));
    for (size_t at = (size_t)first * stride; at < (size_t)end * stride; at += stride) {
        expect_attended(&head, before + at, rows + at);
        memcpy(rows + at, before + at, width * sizeof *rows);
    }
    for (int i = 0; i < count * stride; i++)
        CHECK(rows[i] == before[i]);
}

static void check_block_parts(const kernels *set, arena *arena) {
    int n = PANEL * (1 + below(5)), odd = 1 + below(n);
    const float *x = random_floats(arena, n, below(2) ? 3 : 200),
                *y = random_floats(arena, n, 0.01f);
    float *bent = copy_of(arena, x, n), *added = copy_of(arena, x, n), *unit = copy_of(arena, x, n);
    layer_norm norm = {n, 0.5f, random_floats(arena, n, 2), y};
    float *roughly_bent = copy_of(arena, x, n);
    set->gelu(bent, n);
    set->tanh_gelu(roughly_bent, n);
    set->add(added, y, odd);
    set->normalise(&norm, unit, 1, unit);
    double mean = 0, squares = 0, dot = 0;
    for (int i = 0; i < n; i++) {
        mean += (double)x[i] / n;
        squares += (double)x[i] * x[i] / n;
        dot += i < odd ? (double)x[i] * y[i] : 0;
    }
    expect_near(set->dot(x, y, odd), dot);
    for (int i = 0; i < n; i++) {
        expect_near(bent[i], x[i] * erfc(-x[i] / sqrt(2)) / 2);
        double inner = sqrt(2 / M_PI) * (x[i] + 0.044715 * pow(x[i], 3));
        expect_near(roughly_bent[i], x[i] * (1 + tanh(inner)) / 2);
        expect_near(added[i], x[i] + (i < odd ? y[i] : 0));
        expect_near(unit[i],
                    (x[i] - mean) / sqrt(squares - mean * mean + 0.5) * norm.gain[i] + y[i]);
    }
}

static void check_rows_normalised_together(const kernels *set, arena *arena) {
    size_t width = (size_t)PANEL * (1 + below(5));
    int rows = 1 + below(10), count = rows * (int)width;
    layer_norm norm = {(int)width, 0.5f, random_floats(arena, (int)width, 2),
                       random_floats(arena, (int)width, 1)};
    float *together = random_floats(arena, count, 3), *alone = copy_of(arena, together, count);
    set->normalise(&norm, together, rows, together);
    for (int row = 0; row < rows; row++)
        set->normalise(&norm, alone + row * width, 1, alone + row * width);
    for (int i = 0; i < count; i++)
        CHECK(together[i] == alone[i]);
}

static void check_set(const kernels *set, pool *pool) {
    seed = 1;
    hash = 0;
    for (int round = 0; round < 150; round++) {
        arena arena = {0};
        check_product(&(machine){set, round % 2 ? pool : NULL}, &arena);
        check_bounded_product(&(machine){set, round % 2 ? pool : NULL}, &arena);
        check_grouped_product(&(machine){set, round % 2 ? pool : NULL}, &arena);
        check_activations(set, &arena);
        check_attention(set, &arena);
        check_mixing(set, &arena);
        check_int16_attention(set, &arena);
        check_block_parts(set, &arena);
        check_rows_normalised_together(set, &arena);
        arena_free(&arena);
    }
    printf("%s %016llx\n", set->name, (unsigned long long)hash);
}

int main(void) {
    CHECK(half_to_float(0xc000) == -2 && half_to_float(1) == 0x1p-24f &&
          half_to_float(0x7bff) == 65504);
    CHECK(isinf(half_to_float(0x7c00)) && isnan(half_to_float(0x7e00)));
    pool *pool = pool_new(3);
    for (int i = 0; kernels_supported(i); i++)
        check_set(kernels_supported(i), pool);
    fputs("emulated-", stdout);
    check_set(&kernels_emulated_vnni, pool);
    fputs("emulated-", stdout);
    check_set(&kernels_emulated_amx, pool);
    pool_free(pool);
    return 0;
}
