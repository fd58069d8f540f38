#include "kernels/linear.h"

#include <string.h>

enum { FLOAT_BLOCK_OUTPUTS = 512 };

typedef struct {
    const linear *linear;
    const float *input;
    size_t input_stride;
    int rows;
    float *output;
} float_job;

linear_workspace linear_workspace_new(const machine *machine, int rows, linear_extent extent,
                                      arena *arena) {
    int outputs = round_up(extent.outputs, PANEL);
    linear_workspace workspace = {
        .machine = machine,
        .bytes = arena_alloc(arena, rows, extent.depth),
        .codings = arena_alloc(arena, rows, sizeof(byte_coding)),
        .input_offsets = arena_alloc(arena, rows, sizeof(int32_t)),
        .output_offsets = arena_alloc(arena, rows, sizeof(int32_t)),
        .ones = arena_alloc(arena, outputs, sizeof(float)),
        .zeros = arena_alloc(arena, outputs, sizeof(float)),
    };
    for (int i = 0; workspace.ones && i < outputs; i++)
        workspace.ones[i] = 1;
    return workspace;
}

/* The bare sums of the workspace's bytes times the layer's whole weights. */
static void multiply_bytes(const linear *linear, const linear_workspace *workspace, int rows,
                           float *output) {
    layer bare = linear->layer;
    bare.scale = workspace->ones;
    bare.bias = workspace->zeros;
    for (int row = 0; row < rows; row++) {
        workspace->input_offsets[row] = row * bare.depth;
        workspace->output_offsets[row] = (int32_t)(row * linear_stride(linear) * sizeof *output);
    }
    int8_product product = {.layer = &bare,
                            .rows = rows,
                            .input = {workspace->bytes, workspace->input_offsets},
                            .segments = 1,
                            .output = {(uint8_t *)output, workspace->output_offsets},
                            .float_output = true};
    multiply_int8(workspace->machine, &product);
}

linear linear_prepare(layer layer, int inputs, arena *owner) {
    linear result = {layer, inputs, NULL};
    if (!layer.packed)
        return result;
    machine calling_thread = {kernels_supported(0), NULL};
    arena scratch = {0};
    linear_workspace workspace = linear_workspace_new(
        &calling_thread, 1, (linear_extent){layer.depth, layer.outputs}, &scratch);
    float *sums = arena_alloc(owner, linear_stride(&result), sizeof *sums);
    owner->failed |= scratch.failed;
    if (!owner->failed) {
        memset(workspace.bytes, 1, inputs);
        multiply_bytes(&result, &workspace, 1, sums);
    }
    arena_free(&scratch);
    result.weight_sums = sums;
    return result;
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
    for (int i = 0; i < linear->inputs; i++)
        weights[i] = (float)first[(i - i % 4) * PANEL + i % 4] * layer->scale[output];
}

static void apply_float_block(void *argument, int task, int thread) {
    (void)thread;
    const float_job *job = argument;
    const layer *layer = &job->linear->layer;
    int first = task * FLOAT_BLOCK_OUTPUTS;
    multiply_float(layer, first, MIN(FLOAT_BLOCK_OUTPUTS, layer->outputs - first), job->input,
                   (int)job->input_stride, job->rows, job->output + first,
                   (int)linear_stride(job->linear));
}

void linear_apply(const linear *linear, const linear_workspace *workspace, const float *input,
                  size_t input_stride, int rows, float *output) {
    const layer *layer = &linear->layer;
    const machine *machine = workspace->machine;
    if (layer->weights) {
        float_job job = {linear, input, input_stride, rows, output};
        pool_run(machine->pool, apply_float_block, &job,
                 divide_up(layer->outputs, FLOAT_BLOCK_OUTPUTS));
        return;
    }
    for (size_t row = 0; row < (size_t)rows; row++) {
        uint8_t *bytes = workspace->bytes + row * layer->depth;
        workspace->codings[row] =
            machine->kernels->quantise(input + row * input_stride, linear->inputs, bytes);
        memset(bytes + linear->inputs, 0, layer->depth - linear->inputs);
    }
    multiply_bytes(linear, workspace, rows, output);
    for (int row = 0; row < rows; row++, output += linear_stride(linear))
        machine->kernels->rescale(output, workspace->codings[row], layer, linear->weight_sums);
}
