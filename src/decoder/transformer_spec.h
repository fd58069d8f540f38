/* The weights of a Transformer decoder. */
#ifndef TRANSFORMER_SPEC_H
#define TRANSFORMER_SPEC_H

#include "decoder/decoder.h"
#include "model/layers.h"

typedef struct {
    layer_norm attention_norm, look_norm, mlp_norm;
    linear qkv, project;        /* attention to earlier tokens */
    linear memory, query, look; /* attention to the photo */
    linear widen, narrow;
    uint64_t heatmap_heads; /* a bit for each */
} transformer_block;

typedef struct {
    decoder_spec base;
    stack_shape shape;
    bool norm_first, has_gist, has_transform;
    const uint16_t *embedding; /* [vocabulary][width] */
    const float *positions;    /* [DECODER_STEPS][width] */
    linear gist, transform, output;
    layer_norm outer_norm, transform_norm;
    transformer_block blocks[MAX_BLOCKS];
    const memory_spec *memory; /* or NULL */
    linear slot_hidden, slot_cell, slot_tokens;
    int first_name; /* the token of slot 0's singular; its plural and the other slots follow */
    linear_extent extent;
} transformer_spec;

decoder *transformer_new(const decoder_spec *spec, const machine *machine, arena *arena);

#endif
