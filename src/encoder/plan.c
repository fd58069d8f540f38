#include "encoder/plan.h"

#include <math.h>

enum {
    MAX_OPERATIONS = 1024,
    MAX_WINDOW = 15,
    MAX_AVERAGE_SIDE = 64,
    MAX_BUFFER_BYTES = 1 << 30, /* of all tensors together, which keeps offsets in 32 bits */
    /* A window's rows are padded with zero weights, whose input bytes must still exist. */
    WINDOW_OVERHANG = 16,
};

static plan_tensor *read_input(encoder_plan *plan, model_reader *reader, const cJSON *entry,
                               const char *key, int index, int *number) {
    *number = read_int(reader, entry, key, 0, index);
    plan->tensors[*number].last_reader = index;
    return &plan->tensors[*number];
}

static void read_window(encoder_plan *plan, model_reader *reader, const cJSON *entry, int index) {
    plan_operation *operation = &plan->operations[index];
    plan_tensor *input = read_input(plan, reader, entry, "input", index, &operation->input);
    operation->size = read_int(reader, entry, "size", 1, MAX_WINDOW);
    operation->stride = read_int(reader, entry, "stride", 1, MAX_WINDOW);
    require(reader, operation->size % 2 == 1, "a window's size must be odd");
    input->border = MAX(input->border, operation->size / 2);
    plan->tensors[index + 1] =
        (plan_tensor){.rows = divide_up(input->rows, operation->stride),
                      .columns = divide_up(input->columns, operation->stride),
                      .channels = input->channels,
                      .is_float = input->is_float};
}

static void read_conv(encoder_plan *plan, model_reader *reader, const cJSON *entry, int index) {
    plan_operation *conv = &plan->operations[index];
    const plan_tensor *input = &plan->tensors[conv->input];
    plan_tensor *output = &plan->tensors[index + 1];
    const char *name = read_string(reader, member(entry, "layer"), "layer");
    conv->layer = read_layer(reader, name, conv->size, conv->size * input->channels);
    conv->relu = cJSON_IsTrue(member(entry, "relu"));
    output->channels = conv->layer.outputs;
    output->is_float |= cJSON_IsTrue(member(entry, "float_output"));
    if (input->is_float)
        require(reader, conv->layer.weights, "%s reads floats and must be float32", name);
    else
        require(reader,
                conv->layer.scale && output->channels % PANEL == 0 &&
                    !(output->is_float && conv->relu),
                "%s must be int8 in whole panels, with no ReLU on float output", name);
    if (!member(entry, "residual"))
        return;
    const plan_tensor *residual =
        read_input(plan, reader, entry, "residual", index, &conv->second_input);
    require(reader,
            conv->second_input > 0 && residual->rows == output->rows &&
                residual->columns == output->columns && residual->channels == output->channels &&
                residual->is_float == input->is_float && output->is_float == input->is_float,
            "the residual of %s does not match its output", name);
    if (!input->is_float)
        conv->layer.residual_scale = read_vector(reader, name, "residual_scale", output->channels);
}

static void read_join(encoder_plan *plan, model_reader *reader, const cJSON *entry, int index) {
    plan_operation *join = &plan->operations[index];
    const plan_tensor *fine = read_input(plan, reader, entry, "fine", index, &join->input);
    const plan_tensor *coarse =
        read_input(plan, reader, entry, "coarse", index, &join->second_input);
    require(reader, fine->is_float && coarse->is_float, "a join needs float tensors");
    plan->tensors[index + 1] = (plan_tensor){.rows = fine->rows,
                                             .columns = fine->columns,
                                             .channels = fine->channels + coarse->channels,
                                             .is_float = true};
}

static void read_average(encoder_plan *plan, model_reader *reader, const cJSON *entry, int index) {
    const plan_tensor *input =
        read_input(plan, reader, entry, "input", index, &plan->operations[index].input);
    require(reader, input->is_float, "an average needs a float tensor");
    int side = read_int(reader, entry, "side", 1, MAX_AVERAGE_SIDE);
    plan->tensors[index + 1] = (plan_tensor){side, side, input->channels, .is_float = true};
}

static void read_operation(encoder_plan *plan, model_reader *reader, const cJSON *entry,
                           int index) {
    static const char *const KINDS[] = {"conv", "max_pool", "join", "average", NULL};
    operation_kind kind = read_choice(reader, entry, "op", KINDS);
    plan->operations[index] = (plan_operation){.kind = kind, .second_input = NO_TENSOR};
    if (kind == JOIN)
        read_join(plan, reader, entry, index);
    else if (kind == AVERAGE)
        read_average(plan, reader, entry, index);
    else
        read_window(plan, reader, entry, index);
    if (kind == CONV)
        read_conv(plan, reader, entry, index);
    require(reader, plan->tensors[index + 1].channels <= MAX_DEPTH,
            "a tensor has too many channels");
}

/* A tensor takes over the buffer of one that nothing reads any more, which keeps caches warm. */
static bool assign_buffers(encoder_plan *plan, model_reader *reader) {
    int busy_until[MAX_OPERATIONS + 1] = {0};
    size_t total = 0;
    for (int number = 0; number <= plan->operation_count; number++) {
        plan_tensor *tensor = &plan->tensors[number];
        int writer = number - 1, buffer = 0;
        while (buffer < plan->buffer_count && busy_until[buffer] >= writer)
            buffer++;
        plan->buffer_count = MAX(plan->buffer_count, buffer + 1);
        busy_until[buffer] = tensor->last_reader;
        tensor->buffer = buffer;
        size_t size = (tensor->rows + 2 * tensor->border) * row_bytes(tensor) + WINDOW_OVERHANG;
        plan->buffer_sizes[buffer] = MAX(plan->buffer_sizes[buffer], size);
        total += size;
    }
    return require(reader, total <= MAX_BUFFER_BYTES, "the encoder's tensors exceed 1 GiB");
}

/* For each pixel of `output`, where in `tensor` its window starts. */
static int32_t *list_windows(const plan_tensor *output, const plan_tensor *tensor, int size,
                             int stride, arena *arena) {
    int32_t *offsets = arena_alloc(arena, (size_t)output->rows * output->columns, sizeof *offsets);
    for (int row = 0; offsets && row < output->rows; row++)
        for (int column = 0; column < output->columns; column++)
            offsets[row * output->columns + column] =
                (int32_t)pixel_offset(tensor, row * stride - size / 2, column * stride - size / 2);
    return offsets;
}

bool encoder_plan_read(encoder_plan *plan, model_reader *reader, arena *arena) {
    static const char *const PRECISIONS[] = {"int8", "float32", NULL};
    const cJSON *section = member(reader->file->header, "encoder");
    const cJSON *entries = member(section, "operations"), *entry;
    int count = plan->operation_count = cJSON_GetArraySize(entries);
    if (!require(reader, count >= 1 && count <= MAX_OPERATIONS, "it needs 1 to %d operations",
                 MAX_OPERATIONS))
        return false;
    plan->operations = arena_alloc(arena, count, sizeof *plan->operations);
    plan->tensors = arena_alloc(arena, count + 1, sizeof *plan->tensors);
    plan->buffer_sizes = arena_alloc(arena, count + 1, sizeof *plan->buffer_sizes);
    if (arena->failed)
        return OUT_OF_MEMORY(reader->error);

    plan->tensors[0] =
        (plan_tensor){plan->base.photo.rows, plan->base.photo.columns, .channels = 3};
    plan->tensors[0].is_float = read_choice(reader, section, "precision", PRECISIONS) == 1;
    int index = 0;
    cJSON_ArrayForEach(entry, entries) {
        if (!reader->failed)
            read_operation(plan, reader, entry, index++);
    }
    if (!require(reader, plan_grid(plan)->is_float, "the last operation must write floats") ||
        !assign_buffers(plan, reader))
        return false;
    for (index = 0; index < count; index++) {
        plan_operation *operation = &plan->operations[index];
        plan_tensor *output = &plan->tensors[index + 1];
        output->offsets = list_windows(output, output, 1, 1, arena);
        if (operation->kind == CONV || operation->kind == MAX_POOL)
            operation->windows = list_windows(output, &plan->tensors[operation->input],
                                              operation->size, operation->stride, arena);
    }
    if (arena->failed)
        return OUT_OF_MEMORY(reader->error);
    return true;
}
