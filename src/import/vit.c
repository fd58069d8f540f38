/* SigLIP's ViT, which SmolVLM also has, as `transformers` names its tensors. */
#include "import/converter.h"

static void convert_ends(converter *self, int patch, int cells) {
    int width = self->shape.width, pixels = patch * patch;
    start_part(self, "", "vit.");
    float_layer planar = load_layer(self, "embeddings.patch_embedding.", 3 * pixels, width);
    float_layer embed = new_layer(self, 3 * pixels, width);
    float *positions = new_rows(&self->scratch, cells, width);
    load_values(self, "embeddings.position_embedding.", "weight", positions, (size_t)cells * width);
    float_layer last_norm = load_layer(self, "post_layernorm.", 1, width);
    smoothing standardised = load_smoothing(self, "cells");
    if (has_failed(self))
        return;

    /* Their patch has a plane for each colour; ours has a pixel's colours together. */
    embed.bias = planar.bias;
    for (size_t row = 0; row < (size_t)width * embed.inputs; row += embed.inputs)
        for (int i = 0; i < embed.inputs; i++)
            embed.weights[row + i] = planar.weights[row + (size_t)(i % 3 * pixels + i / 3)];
    smooth_outputs(last_norm, standardised);
    add_layer(self, "embed", embed);
    writer_add_floats(self->writer, "vit.positions", "weight", positions, cells, width);
    add_norm(self, "last_norm", last_norm);
}

void convert_mlp(converter *self, const char *norm_name) {
    int width = self->shape.width, hidden_width = self->shape.hidden_width;
    float_layer norm = load_layer(self, norm_name, 1, width);
    float_layer up = load_layer(self, "mlp.fc1.", width, hidden_width);
    float_layer down = load_layer(self, "mlp.fc2.", hidden_width, width);
    smoothing normalised = load_smoothing(self, "widen");
    if (has_failed(self))
        return;
    smooth_outputs(norm, normalised);
    smooth_inputs(up, normalised);
    add_norm(self, "mlp_norm", norm);
    add_layer(self, "widen", up);
    add_layer(self, "narrow", down);
}

static void convert_block(converter *self, const char *prefix, int index) {
    char theirs[32], ours[32];
    snprintf(theirs, sizeof theirs, "encoder.layers.%d.", index);
    snprintf(ours, sizeof ours, "%sblocks.%d.", prefix, index);
    start_part(self, theirs, ours);
    int width = self->shape.width;
    float_layer norm = load_layer(self, "layer_norm1.", 1, width);
    float_layer qkv = new_layer(self, width, 3 * width);
    float_layer project = load_layer(self, "self_attn.out_proj.", width, width);
    smoothing normalised = load_smoothing(self, "qkv"), mixed = load_smoothing(self, "project");
    if (has_failed(self))
        return;
    float_layer queries = some_outputs(qkv, 0, width), values = some_outputs(qkv, 2 * width, width);
    load_into(self, "self_attn.q_proj.", queries);
    load_into(self, "self_attn.k_proj.", some_outputs(qkv, width, width));
    load_into(self, "self_attn.v_proj.", values);

    scale_outputs(queries, score_scale(&self->shape));
    smooth_outputs(norm, normalised);
    smooth_inputs(qkv, normalised);
    /* Attention's weights sum to one, so a shift of the values passes through it. */
    smooth_outputs(values, mixed);
    smooth_inputs(project, mixed);
    add_norm(self, "attention_norm", norm);
    add_layer(self, "qkv", qkv);
    add_layer(self, "project", project);
    convert_mlp(self, "layer_norm2.");
}

void convert_blocks(converter *self, const char *prefix) {
    for (int index = 0; index < self->shape.blocks && !has_failed(self); index++)
        convert_block(self, prefix, index);
}

void convert_vit(converter *self, int patch, int cells) {
    if (!has_failed(self))
        convert_ends(self, patch, cells);
    convert_blocks(self, "vit.");
}
