/* Reads the layers that work on rows of floats, and notes the room that they need. */
#ifndef MODEL_LAYERS_H
#define MODEL_LAYERS_H

#include "kernels/linear.h"
#include "model/reader.h"

enum { MAX_WIDTH = 8192, MAX_CELLS = 4096, MAX_BLOCKS = 64 };

typedef struct {
    model_reader *reader;
    arena *arena;
    char prefix[32]; /* of every name */
    linear_extent extent;
} layer_reader;

/* The sizes that a header gives for a stack of Transformer blocks. */
typedef struct {
    int blocks, width, heads, hidden_width;
    float epsilon;
} stack_shape;

linear read_linear(layer_reader *layers, const char *name, int inputs, int outputs);
layer_norm read_norm(layer_reader *layers, const char *name, const stack_shape *shape);
stack_shape read_stack_shape(model_reader *reader, const cJSON *section);

#endif
