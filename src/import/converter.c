#include "import/converter.h"

#include <math.h>

typedef struct {
    char text[LONGEST_TENSOR_NAME];
} tensor_name;

static tensor_name joined(const char *prefix, const char *name, const char *suffix) {
    tensor_name whole;
    snprintf(whole.text, sizeof whole.text, "%s%s%s", prefix, name, suffix);
    return whole;
}

bool has_failed(converter *self) {
    if (self->scratch.failed && !self->kit.failed)
        self->kit.failed = !OUT_OF_MEMORY(self->kit.error);
    return self->kit.failed;
}

void start_part(converter *self, const char *theirs, const char *ours) {
    has_failed(self); /* before the arena forgets */
    arena_free(&self->scratch);
    snprintf(self->theirs, sizeof self->theirs, "%s%s", self->root, theirs);
    snprintf(self->ours, sizeof self->ours, "%s", ours);
}

void load_values(converter *self, const char *name, const char *suffix, float *values,
                 size_t count) {
    if (!has_failed(self))
        self->kit.failed =
            !safetensors_read(self->checkpoint, joined(self->theirs, name, suffix).text, values,
                              count, self->kit.error);
}

float_layer new_layer(converter *self, int inputs, int outputs) {
    return (float_layer){outputs, inputs, new_rows(&self->scratch, outputs, inputs),
                         new_rows(&self->scratch, 1, outputs)};
}

void load_into(converter *self, const char *name, float_layer layer) {
    load_values(self, name, "weight", layer.weights, (size_t)layer.outputs * layer.inputs);
    load_values(self, name, "bias", layer.bias, layer.outputs);
}

float_layer load_layer(converter *self, const char *name, int inputs, int outputs) {
    float_layer layer = new_layer(self, inputs, outputs);
    load_into(self, name, layer);
    return layer;
}

smoothing load_smoothing(converter *self, const char *layer) {
    if (self->precision != INT8_BY_ROW)
        return (smoothing){0};
    tensor_name name = joined("calibration.", self->ours, layer);
    smoothing found = {read_vector(&self->kit, name.text, "shift", self->shape.width),
                       read_vector(&self->kit, name.text, "gain", self->shape.width)};
    return found;
}

void add_layer(converter *self, const char *name, float_layer layer) {
    tensor_name whole = joined(self->ours, name, "");
    bool is_grouped = self->precision == INT7_BY_GROUP;
    if (is_grouped)
        require(&self->kit, layer.inputs % SCALE_GROUP == 0, "%s must have a multiple of %d inputs",
                whole.text, SCALE_GROUP);
    if (has_failed(self))
        return;
    if (self->precision == INT8_BY_ROW) {
        add_int8_layer(self->writer, whole.text, layer);
    } else if (is_grouped) {
        add_grouped_layer(self->writer, whole.text, layer);
    } else {
        writer_add_floats(self->writer, whole.text, "weight", layer.weights, layer.outputs,
                          layer.inputs);
        writer_add_floats(self->writer, whole.text, "bias", layer.bias, layer.outputs, 0);
    }
}

void add_norm(converter *self, const char *name, float_layer norm) {
    tensor_name whole = joined(self->ours, name, "");
    if (has_failed(self))
        return;
    writer_add_floats(self->writer, whole.text, "weight", norm.weights, norm.outputs, 0);
    if (norm.bias)
        writer_add_floats(self->writer, whole.text, "bias", norm.bias, norm.outputs, 0);
}

float score_scale(const stack_shape *shape) {
    return sqrtf((float)shape->heads / (float)shape->width);
}
