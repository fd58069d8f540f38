#include "model/layers.h"

#include <stdio.h>

typedef struct {
    char text[64];
} full_name;

static full_name with_prefix(const layer_reader *layers, const char *name) {
    full_name full;
    snprintf(full.text, sizeof full.text, "%s%s", layers->prefix, name);
    return full;
}

linear read_linear(layer_reader *layers, const char *name, int inputs, int outputs) {
    full_name full = with_prefix(layers, name);
    layer layer = read_layer(layers->reader, full.text, 1, inputs);
    if (!require(layers->reader, layer.outputs == outputs, "%s must have %d outputs", full.text,
                 outputs))
        return (linear){0};
    layers->extent.depth = MAX(layers->extent.depth, layer.depth);
    layers->extent.outputs = MAX(layers->extent.outputs, layer.outputs);
    return linear_prepare(layer, inputs, layers->arena);
}

layer_norm read_norm(layer_reader *layers, const char *name, const stack_shape *shape) {
    full_name full = with_prefix(layers, name);
    layer_norm norm = {.width = shape->width, .epsilon = shape->epsilon};
    norm.gain = read_vector(layers->reader, full.text, "weight", shape->width);
    norm.bias = read_vector(layers->reader, full.text, "bias", shape->width);
    return norm;
}

stack_shape read_stack_shape(model_reader *reader, const cJSON *section) {
    stack_shape shape;
    shape.blocks = read_int(reader, section, "blocks", 1, MAX_BLOCKS);
    shape.width = read_int(reader, section, "width", PANEL, MAX_WIDTH);
    shape.heads = read_int(reader, section, "heads", 1, 64);
    shape.hidden_width = read_int(reader, section, "hidden_width", PANEL, MAX_WIDTH);
    shape.epsilon = read_float(reader, member(section, "epsilon"), "epsilon", 1e-20f, 1);
    require(reader, shape.width % PANEL == 0 && shape.hidden_width % PANEL == 0,
            "a Transformer's widths must be multiples of %d", PANEL);
    require(reader, shape.width % shape.heads == 0, "the heads must divide the width");
    return shape;
}
