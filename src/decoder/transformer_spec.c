#include "decoder/transformer_spec.h"

#include <stdio.h>

static void read_block(transformer_block *block, layer_reader *layers, const stack_shape *shape,
                       int grid_width) {
    int width = shape->width;
    block->attention_norm = read_norm(layers, "attention_norm", shape);
    block->qkv = read_linear(layers, "qkv", width, 3 * width);
    block->project = read_linear(layers, "project", width, width);
    block->cross_norm = read_norm(layers, "look_norm", shape);
    block->cross_kv = read_linear(layers, "memory", grid_width, 2 * width);
    block->cross_query = read_linear(layers, "query", width, width);
    block->cross_project = read_linear(layers, "look", width, width);
    block->mlp_norm = read_norm(layers, "mlp_norm", shape);
    block->mlp_up = read_linear(layers, "widen", width, shape->hidden_width);
    block->mlp_down = read_linear(layers, "narrow", shape->hidden_width, width);
}

static void read_heatmap_heads(transformer_spec *spec, model_reader *reader, const cJSON *heads) {
    const cJSON *item;
    require(reader, cJSON_GetArraySize(heads) > 0, "the heatmap needs at least one head");
    cJSON_ArrayForEach(item, heads) {
        int block = read_int(reader, item, "block", 0, spec->shape.blocks - 1);
        int head = read_int(reader, item, "head", 0, spec->shape.heads - 1);
        spec->blocks[block].heatmap_heads |= UINT64_C(1) << head;
    }
}

static void read_memory(transformer_spec *spec, layer_reader *layers) {
    model_reader *reader = layers->reader;
    spec->base.memory = memory_read(reader, spec->base.grid, layers->arena);
    if (!spec->base.memory)
        return;
    int width = spec->shape.width, hidden_width = spec->shape.hidden_width;
    spec->first_name = read_int(reader, member(reader->file->header, "language"), "first_name", 0,
                                spec->base.vocabulary_size - 2 * spec->base.memory->slots);
    spec->slot_hidden =
        read_linear(layers, "slots.hidden", slot_width(spec->base.memory), hidden_width);
    spec->slot_cell = read_linear(layers, "slots.cell", hidden_width, spec->base.grid.width);
    spec->slot_tokens = read_linear(layers, "slots.tokens", hidden_width, 4 * width);
    require(reader, !has_summary(spec->base.grid), "a memory's grid must have no summary");
}

const decoder_spec *transformer_read(model_reader *reader, grid_layout grid, int vocabulary_size,
                                     arena *arena) {
    const cJSON *section = member(reader->file->header, "decoder");
    transformer_spec *spec = arena_alloc(arena, 1, sizeof *spec);
    if (!spec)
        return NULL;
    spec->base = (decoder_spec){grid, vocabulary_size, .new_decoder = transformer_new};
    spec->shape = read_stack_shape(reader, section);
    spec->norm_first = cJSON_IsTrue(member(section, "norm_first"));
    spec->has_pooled = cJSON_IsTrue(member(section, "gist"));
    spec->has_transform = cJSON_IsTrue(member(section, "transform"));
    read_heatmap_heads(spec, reader, member(section, "heatmap"));
    int width = spec->shape.width, embedding_width;
    spec->embedding = read_half_table(reader, "embedding", vocabulary_size, &embedding_width);
    require(reader, embedding_width == width, "embedding must have %d columns", width);
    spec->positions = read_float_table(reader, "positions", DECODER_STEPS, width);

    layer_reader layers = {reader, arena, .prefix = ""};
    if (spec->has_pooled)
        spec->pooled = read_linear(&layers, "gist", grid.width, width);
    if (spec->has_transform) {
        spec->transform = read_linear(&layers, "transform", width, width);
        spec->transform_norm = read_norm(&layers, "transform_norm", &spec->shape);
    }
    if (member(reader->file->header, "memory"))
        read_memory(spec, &layers);
    spec->outer_norm = read_norm(&layers, "outer_norm", &spec->shape);
    spec->output = read_linear(&layers, "output", width, vocabulary_size);
    for (int i = 0; i < spec->shape.blocks; i++) {
        snprintf(layers.prefix, sizeof layers.prefix, "blocks.%d.", i);
        read_block(&spec->blocks[i], &layers, &spec->shape, grid.width);
    }
    spec->extent = layers.extent;
    return &spec->base;
}
