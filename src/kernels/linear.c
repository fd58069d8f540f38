#include "kernels/linear.h"

#include <string.h>

enum { FLOAT_BLOCK_OUTPUTS = 512 };

typedef struct {
    const linear *linear;
    const linear_workspace *workspace;
    const float *input;
    size_t input_stride;
    int rows;
    float *output;
} linear_job;

linear_workspace linear_workspace_new(const machine *machine, int rows, linear_extent extent,
                                      arena *arena) {
    return (linear_workspace){
        .machine = machine,
        .bytes = arena_alloc(arena, rows, extent.depth),
        .codings = arena_alloc(arena, rows, sizeof(byte_coding)),
        .groups =
            arena_alloc(arena, (size_t)rows * (extent.depth / SCALE_GROUP), sizeof(input_group)),
        .input_offsets = arena_alloc(arena, rows, sizeof(int32_t)),
        .output_offsets = arena_alloc(arena, rows, sizeof(int32_t)),
    };
}

/* They are the layer's unscaled product with a row of ones. */
static const float *sum_weights(layer layer, int inputs, arena *owner) {
    int outputs = round_up(layer.outputs, PANEL);
    arena scratch = {0};
    uint8_t *row = arena_alloc(&scratch, layer.depth, 1);
    float *ones = new_rows(&scratch, 1, outputs), *sums = new_rows(owner, 1, outputs);
    layer.scale = ones;
    layer.bias = new_rows(&scratch, 1, outputs);
    owner->failed |= scratch.failed;
    if (!owner->failed) {
        memset(row, 1, inputs);
        for (int i = 0; i < outputs; i++)
            ones[i] = 1;
        const int32_t start = 0;
        int8_product product = {.layer = &layer,
                                .rows = 1,
                                .input = {row, &start},
                                .segments = 1,
                                .output = {(uint8_t *)sums, &start},
                                .float_output = true};
        multiply_int8(&(machine){kernels_supported(0), NULL}, &product);
    }
    arena_free(&scratch);
    return sums;
}

linear linear_prepare(layer layer, int inputs, arena *owner) {
    linear result = {.layer = layer, .inputs = inputs};
    if (layer.packed && !layer.group_scales)
        result.weight_sums = sum_weights(layer, inputs, owner);
    return result;
}

void linear_bound_lanes(linear *linear, arena *owner) {
    const layer *layer = &linear->layer;
    if (!linear->weight_sums || layer->span != 1 || linear->inputs % SCALE_GROUP != 0)
        return;
    size_t groups = layer->depth / SCALE_GROUP;
    linear->bounds.gains = new_rows(owner, groups, PANEL);
    linear->bounds.sums = arena_alloc(owner, linear_stride(linear) * groups, 2 * sizeof(int16_t));
    if (!owner->failed)
        kernels_supported(0)->bound_lanes(layer, linear->bounds);
}

void linear_row(const linear *linear, int output, float *weights) {
    const layer *layer = &linear->layer;
    if (layer->weights) {
        memcpy(weights, layer->weights + (size_t)output * layer->depth,
               linear->inputs * sizeof *weights);
        return;
    }
    size_t lane = output % PANEL;
    const int8_t *first = layer->packed + (output - lane) * layer->depth + lane * 4;
    size_t first_scale = (output - lane) * (layer->depth / SCALE_GROUP) + lane;
    for (size_t i = 0; i < (size_t)linear->inputs; i++) {
        int8_t weight = first[(i - i % 4) * PANEL + i % 4];
        weights[i] = layer->group_scales
                         ? (float)(weight - WEIGHT_RAISE) *
                               layer->group_scales[first_scale + i / SCALE_GROUP * PANEL]
                         : (float)weight * layer->scale[output];
    }
}

static void apply_float_block(void *argument, int task, int thread) {
    (void)thread;
    const linear_job *job = argument;
    const layer *layer = &job->linear->layer;
    int first = task * FLOAT_BLOCK_OUTPUTS;
    multiply_float(layer, first, MIN(FLOAT_BLOCK_OUTPUTS, layer->outputs - first), job->input,
                   (int)job->input_stride, job->rows, job->output + first,
                   (int)linear_stride(job->linear));
}

static void group_row(void *argument, int row, int thread) {
    (void)thread;
    const linear_job *job = argument;
    job->workspace->machine->kernels->quantise_groups(job->input + row * job->input_stride,
                                                      job->linear->inputs,
                                                      job->workspace->groups + row, job->rows);
}

void linear_apply(const linear *linear, const linear_workspace *workspace, const float *input,
                  size_t input_stride, int rows, float *output) {
    const layer *layer = &linear->layer;
    const machine *machine = workspace->machine;
    linear_job job = {linear, workspace, input, input_stride, rows, output};
    if (layer->weights) {
        pool_run(machine->pool, apply_float_block, &job,
                 divide_up(layer->outputs, FLOAT_BLOCK_OUTPUTS));
        return;
    }
    if (layer->group_scales) {
        pool_run(pool_for(machine->pool, (size_t)rows * linear->inputs), group_row, &job, rows);
        grouped_product product = {layer, rows, workspace->groups, {output, linear_stride(linear)}};
        multiply_grouped(machine, &product);
        return;
    }
    for (size_t row = 0; row < (size_t)rows; row++) {
        uint8_t *bytes = workspace->bytes + row * layer->depth;
        const float *values = input + row * input_stride, *gains = linear->bounds.gains;
        float least = gains ? machine->kernels->least_step(values, linear->inputs, gains) : 0;
        workspace->codings[row] = machine->kernels->quantise(values, linear->inputs, least, bytes);
        memset(bytes + linear->inputs, 0, layer->depth - linear->inputs);
        workspace->input_offsets[row] = (int32_t)(row * layer->depth);
        workspace->output_offsets[row] = (int32_t)(row * linear_stride(linear) * sizeof *output);
    }
    int8_product product = {.layer = layer,
                            .rows = rows,
                            .input = {workspace->bytes, workspace->input_offsets},
                            .segments = 1,
                            .output = {(uint8_t *)output, workspace->output_offsets},
                            .float_output = true,
                            .codings = workspace->codings,
                            .weight_sums = linear->weight_sums,
                            .lane_sums = linear->bounds.sums};
    multiply_int8(machine, &product);
}
