#include "decoder/llama.h"

#include <stdio.h>

enum { MOST_POSITIONS = 1 << 17, LARGEST_SHUFFLE = 8 };

static layer_norm read_rms_norm(layer_reader *layers, const char *name, const stack_shape *shape) {
    char full[LONGEST_TENSOR_NAME / 2];
    snprintf(full, sizeof full, "%s%s", layers->prefix, name);
    return (layer_norm){shape->width, shape->epsilon,
                        read_vector(layers->reader, full, "weight", shape->width), NULL};
}

static void read_block(llama_block *block, layer_reader *layers, const llama_spec *spec) {
    const stack_shape *shape = &spec->shape;
    int width = shape->width, kv_width = spec->kv_heads * spec->head_width;
    block->attention_norm = read_rms_norm(layers, "attention_norm", shape);
    block->qkv = read_linear(layers, "qkv", width, width + 2 * kv_width);
    block->project = read_linear(layers, "project", width, width);
    block->mlp_norm = read_rms_norm(layers, "mlp_norm", shape);
    block->gate_up = read_linear(layers, "gate_up", width, 2 * shape->hidden_width);
    block->mlp_down = read_linear(layers, "down", shape->hidden_width, width);
}

static bool read_sizes(llama_spec *spec, model_reader *reader, grid_layout grid) {
    const cJSON *section = member(reader->file->header, "decoder");
    spec->shape = read_stack_shape(reader, section);
    spec->kv_heads = read_int(reader, section, "kv_heads", 1, spec->shape.heads);
    spec->head_width = spec->shape.width / spec->shape.heads;
    spec->vocabulary_size = read_int(reader, section, "vocabulary_size", 4, MAX_OUTPUTS - 1);
    spec->most_positions = read_int(reader, section, "positions", 1, MOST_POSITIONS);
    spec->rope_base = read_float(reader, member(section, "rope_base"), "rope_base", 1, 1e9f);
    spec->grid = grid.shape;
    spec->shuffle = read_int(reader, section, "shuffle", 1, LARGEST_SHUFFLE);
    spec->image_side = grid.shape.rows / spec->shuffle;
    spec->image_tokens = spec->image_side * spec->image_side;
    spec->state_block = read_int(reader, member(reader->file->header, "readout"), "state_block", 0,
                                 spec->shape.blocks - 1);
    require(reader, spec->shape.heads % spec->kv_heads == 0 && spec->head_width % 2 == 0,
            "kv_heads must divide the heads, whose width must be even");
    return require(reader,
                   !has_summary(grid) && grid.shape.rows == grid.shape.columns &&
                       grid.shape.rows % spec->shuffle == 0,
                   "the grid must be a square of whole tokens, with no summary");
}

const llama_spec *llama_read(model_reader *reader, grid_layout grid, arena *arena) {
    llama_spec *spec = arena_alloc(arena, 1, sizeof *spec);
    if (!spec || !read_sizes(spec, reader, grid))
        return NULL;
    int width = spec->shape.width;
    layer_reader layers = {reader, arena, .prefix = ""};
    spec->connector =
        read_linear(&layers, "connector", spec->shuffle * spec->shuffle * grid.width, width);
    layers.extent = (linear_extent){0}; /* the connector has a workspace of its own */
    spec->embedding = read_linear(&layers, "embedding", width, spec->vocabulary_size);
    spec->output = read_linear(&layers, "output", width, spec->vocabulary_size);
    spec->last_norm = read_rms_norm(&layers, "last_norm", &spec->shape);
    spec->head_shares =
        read_float_table(reader, "readout.heads", spec->shape.blocks, spec->shape.heads);
    for (int i = 0; i < spec->shape.blocks; i++) {
        snprintf(layers.prefix, sizeof layers.prefix, "blocks.%d.", i);
        read_block(&spec->blocks[i], &layers, spec);
    }
    spec->extent = layers.extent;
    return reader->failed || arena->failed ? NULL : spec;
}
