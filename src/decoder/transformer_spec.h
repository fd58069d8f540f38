/* The weights of a Transformer decoder. */
#ifndef TRANSFORMER_SPEC_H
#define TRANSFORMER_SPEC_H

#include "decoder/decoder.h"
#include "model/layers.h"

typedef struct {
    layer_norm attention_norm, cross_norm, mlp_norm;
    linear qkv, project;                         /* self-attention */
    linear cross_kv, cross_query, cross_project; /* cross-attention */
    linear mlp_up, mlp_down;
    uint64_t heatmap_heads; /* a bit for each */
} transformer_block;

typedef struct {
    decoder_spec base;
    stack_shape shape;
    bool norm_first, has_pooled, has_transform;
    const uint16_t *embedding; /* [vocabulary][width] */
    const float *positions;    /* [DECODER_STEPS][width] */
    linear pooled, transform, output;
    layer_norm outer_norm, transform_norm;
    transformer_block blocks[MAX_BLOCKS];
    linear slot_hidden, slot_cell, slot_tokens;
    int first_name; /* the token of slot 0's singular; its plural and the other slots follow */
    linear_extent extent;
} transformer_spec;

decoder *transformer_new(const decoder_spec *spec, const machine *machine, arena *arena);

#endif
