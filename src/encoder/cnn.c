/* Runs a convolutional encoder's plan. Windows are read in place, with no im2col copy. Winograd's
 * method is not used: in exact arithmetic it saves 3% of the time, for 3.6 times the weights. */
#include "encoder/plan.h"

#include <math.h>
#include <string.h>

/* Float blocks have one size whatever the thread count, so their bits do not depend on it. */
enum { FLOAT_BLOCK_ROWS = 196, FLOAT_BLOCK_CHANNELS = 256 };

typedef struct {
    encoder base;
    const encoder_plan *plan;
    const machine *machine;
    uint8_t **buffers;
    float *scratch; /* [threads][FLOAT_BLOCK_ROWS][scratch_width]: windows, then their products */
    size_t scratch_width;
} cnn_encoder;

/* One operation with its tensors at hand. */
typedef struct {
    const cnn_encoder *encoder;
    const plan_operation *operation;
    const plan_tensor *input, *second, *output;
    uint8_t *input_data, *second_data, *output_data;
} step;

static void clear_border(const plan_tensor *tensor, uint8_t *data) {
    if (tensor->border == 0)
        return;
    size_t edge = pixel_offset(tensor, 0, 0), gap = 2 * pixel_bytes(tensor) * tensor->border;
    memset(data, 0, edge);
    for (int row = 0; row < tensor->rows; row++)
        memset(data + pixel_offset(tensor, row, tensor->columns), 0,
               row + 1 < tensor->rows ? gap : edge);
}

static void load_float_photo(const encoder_plan *plan, const uint8_t *pixels, uint8_t *data) {
    const plan_tensor *photo = plan->tensors;
    clear_border(photo, data);
    for (int row = 0; row < photo->rows; row++)
        normalise_pixels(&plan->base.photo, pixels + (size_t)row * photo->columns * 3,
                         photo->columns, (float *)(data + pixel_offset(photo, row, 0)));
}

/* Normalisation is folded into the first layer, so the border holds the mean colour. */
static void load_byte_photo(const encoder_plan *plan, const uint8_t *pixels, uint8_t *data) {
    const plan_tensor *photo = plan->tensors;
    size_t pitch = row_bytes(photo), length = (size_t)photo->columns * 3;
    for (size_t i = 0; i < pitch; i++)
        data[i] = (uint8_t)lrintf(plan->base.photo.mean[i % 3]);
    for (int row = 1; row < photo->rows + 2 * photo->border; row++)
        memcpy(data + row * pitch, data, pitch);
    for (int row = 0; row < photo->rows; row++)
        memcpy(data + pixel_offset(photo, row, 0), pixels + row * length, length);
}

static void convolve_int8(const step *step) {
    const plan_operation *conv = step->operation;
    int8_product product = {
        .layer = &conv->layer,
        .rows = step->output->rows * step->output->columns,
        .input = {step->input_data, conv->windows},
        .segments = conv->size,
        .segment_stride = (int)row_bytes(step->input),
        .residual = {step->second_data, step->second_data ? step->second->offsets : NULL},
        .output = {step->output_data, step->output->offsets},
        .float_output = step->output->is_float,
    };
    multiply_int8(step->encoder->machine, &product);
}

static void convolve_float_block(void *job, int task, int thread) {
    const step *step = job;
    const plan_operation *conv = step->operation;
    int channel_blocks = divide_up(conv->layer.outputs, FLOAT_BLOCK_CHANNELS);
    int first_row = task / channel_blocks * FLOAT_BLOCK_ROWS;
    int first = task % channel_blocks * FLOAT_BLOCK_CHANNELS;
    int rows = MIN(FLOAT_BLOCK_ROWS, step->output->rows * step->output->columns - first_row);
    int count = MIN(FLOAT_BLOCK_CHANNELS, conv->layer.outputs - first);

    float *windows =
        step->encoder->scratch + step->encoder->scratch_width * FLOAT_BLOCK_ROWS * thread;
    float *end = windows;
    size_t length = conv->layer.depth / conv->size;
    for (int row = first_row; row < first_row + rows; row++)
        for (int line = 0; line < conv->size; line++, end += length)
            memcpy(end, step->input_data + conv->windows[row] + line * row_bytes(step->input),
                   length * sizeof *end);
    float *sums = end;
    multiply_float(&conv->layer, first, count, windows, conv->layer.depth, rows, sums, count);

    float floor = conv->relu ? 0 : -INFINITY;
    for (int row = first_row; row < first_row + rows; row++, sums += count) {
        if (step->second_data) {
            const float *residual = (float *)(step->second_data + step->second->offsets[row]);
            for (int i = 0; i < count; i++)
                sums[i] += residual[first + i];
        }
        float *output = (float *)(step->output_data + step->output->offsets[row]);
        for (int i = 0; i < count; i++)
            output[first + i] = MAX(sums[i], floor);
    }
}

static void max_floats(float *best, const float *values, int count) {
    for (int i = 0; i < count; i++)
        best[i] = MAX(best[i], values[i]);
}

static void max_pool_row(void *job, int row, int thread) {
    (void)thread;
    const step *step = job;
    const plan_tensor *output = step->output;
    const kernels *kernels = step->encoder->machine->kernels;
    size_t pixel_size = pixel_bytes(output), pitch = row_bytes(step->input);
    for (int pixel = row * output->columns; pixel < (row + 1) * output->columns; pixel++) {
        const uint8_t *window = step->input_data + step->operation->windows[pixel];
        uint8_t *best = step->output_data + output->offsets[pixel];
        memcpy(best, window, pixel_size);
        for (int y = 0; y < step->operation->size; y++)
            for (int x = y == 0; x < step->operation->size; x++) {
                const uint8_t *other = window + y * pitch + x * pixel_size;
                if (output->is_float)
                    max_floats((float *)best, (const float *)other, output->channels);
                else
                    kernels->max_bytes(best, other, output->channels);
            }
    }
}

/* The two coarse cells around a fine cell's centre. */
typedef struct {
    int before, after;
    float share; /* of `after` */
} neighbours;

static neighbours find_neighbours(int fine_index, int fine_count, int coarse_count) {
    float at =
        fmaxf(((float)fine_index + 0.5f) * (float)coarse_count / (float)fine_count - 0.5f, 0);
    return (neighbours){(int)at, MIN((int)at + 1, coarse_count - 1), at - floorf(at)};
}

static const float *coarse_cell(const step *step, int row, int column) {
    return (const float *)(step->second_data + pixel_offset(step->second, row, column));
}

static void join_row(void *job, int row, int thread) {
    (void)thread;
    const step *step = job;
    const plan_tensor *fine = step->input, *coarse = step->second;
    neighbours y = find_neighbours(row, fine->rows, coarse->rows);
    for (int column = 0; column < fine->columns; column++) {
        neighbours x = find_neighbours(column, fine->columns, coarse->columns);
        const float *top_left = coarse_cell(step, y.before, x.before);
        const float *top_right = coarse_cell(step, y.before, x.after);
        const float *bottom_left = coarse_cell(step, y.after, x.before);
        const float *bottom_right = coarse_cell(step, y.after, x.after);
        float *cell = (float *)(step->output_data + pixel_offset(step->output, row, column));
        memcpy(cell, step->input_data + pixel_offset(fine, row, column), pixel_bytes(fine));
        for (int i = 0; i < coarse->channels; i++) {
            float top = top_left[i] + x.share * (top_right[i] - top_left[i]);
            float bottom = bottom_left[i] + x.share * (bottom_right[i] - bottom_left[i]);
            cell[fine->channels + i] = top + y.share * (bottom - top);
        }
    }
}

/* Each cell is the mean of the input's cells that it overlaps, as in adaptive average pooling. */
static void average_row(void *job, int row, int thread) {
    (void)thread;
    const step *step = job;
    const plan_tensor *input = step->input, *output = step->output;
    int top = row * input->rows / output->rows;
    int bottom = divide_up((row + 1) * input->rows, output->rows);
    for (int column = 0; column < output->columns; column++) {
        int left = column * input->columns / output->columns;
        int right = divide_up((column + 1) * input->columns, output->columns);
        float *cell =
            memset(step->output_data + pixel_offset(output, row, column), 0, pixel_bytes(output));
        for (int y = top; y < bottom; y++)
            for (int x = left; x < right; x++)
                step->encoder->machine->kernels->add(
                    cell, (const float *)(step->input_data + pixel_offset(input, y, x)),
                    output->channels);
        for (int i = 0; i < output->channels; i++)
            cell[i] /= (float)((bottom - top) * (right - left));
    }
}

static void run_operation(const cnn_encoder *encoder, int index) {
    const plan_operation *operation = &encoder->plan->operations[index];
    const plan_tensor *tensors = encoder->plan->tensors, *output = &tensors[index + 1];
    step step = {encoder, operation, .input = &tensors[operation->input], .output = output};
    step.input_data = encoder->buffers[step.input->buffer];
    step.output_data = encoder->buffers[output->buffer];
    if (operation->second_input != NO_TENSOR) {
        step.second = &tensors[operation->second_input];
        step.second_data = encoder->buffers[step.second->buffer];
    }
    clear_border(output, step.output_data);
    static pool_task *const BY_ROWS[] = {
        [MAX_POOL] = max_pool_row, [JOIN] = join_row, [AVERAGE] = average_row};
    pool *pool = encoder->machine->pool;
    if (operation->kind != CONV)
        pool_run(pool, BY_ROWS[operation->kind], &step, output->rows);
    else if (operation->layer.packed)
        convolve_int8(&step);
    else
        pool_run(pool, convolve_float_block, &step,
                 divide_up(output->rows * output->columns, FLOAT_BLOCK_ROWS) *
                     divide_up(output->channels, FLOAT_BLOCK_CHANNELS));
}

static const float *run(encoder *base, const uint8_t *pixels) {
    const cnn_encoder *encoder = (cnn_encoder *)base;
    const encoder_plan *plan = encoder->plan;
    uint8_t *photo = encoder->buffers[plan->tensors[0].buffer];
    if (plan->tensors[0].is_float)
        load_float_photo(plan, pixels, photo);
    else
        load_byte_photo(plan, pixels, photo);
    for (int index = 0; index < plan->operation_count; index++)
        run_operation(encoder, index);
    return (const float *)encoder->buffers[plan_grid(plan)->buffer];
}

static encoder *new_encoder(const encoder_spec *base, const machine *machine, arena *arena) {
    const encoder_plan *plan = (const encoder_plan *)base;
    cnn_encoder *encoder = arena_alloc(arena, 1, sizeof *encoder);
    uint8_t **buffers = arena_alloc(arena, plan->buffer_count, sizeof *buffers);
    if (arena->failed)
        return NULL;
    for (int i = 0; i < plan->buffer_count; i++)
        buffers[i] = arena_alloc(arena, plan->buffer_sizes[i], 1);
    size_t width = 0;
    for (int i = 0; i < plan->operation_count; i++)
        if (plan->operations[i].layer.weights)
            width = MAX(width, (size_t)plan->operations[i].layer.depth + FLOAT_BLOCK_CHANNELS);
    float *scratch =
        arena_alloc(arena, width * FLOAT_BLOCK_ROWS * pool_size(machine->pool), sizeof *scratch);
    *encoder = (cnn_encoder){{run}, plan, machine, buffers, scratch, width};
    return arena->failed ? NULL : &encoder->base;
}

const encoder_spec *cnn_read(model_reader *reader, photo_format photo, arena *arena) {
    encoder_plan *plan = arena_alloc(arena, 1, sizeof *plan);
    if (!plan)
        return NULL;
    plan->base = (encoder_spec){.photo = photo, .new_encoder = new_encoder};
    if (!encoder_plan_read(plan, reader, arena))
        return NULL;
    const plan_tensor *grid = plan_grid(plan);
    plan->base.grid = (grid_layout){{grid->rows, grid->columns, grid->channels}, grid->channels};
    return &plan->base;
}
