/* A Llama decoder (Touvron et al. 2023) that reads a picture as tokens of its prompt. */
#ifndef LLAMA_H
#define LLAMA_H

#include "encoder/grid.h"
#include "model/layers.h"

typedef struct {
    layer_norm attention_norm, mlp_norm; /* RMS norms, with no bias */
    linear qkv, project, gate_up, mlp_down;
} llama_block;

typedef struct {
    stack_shape shape;
    int kv_heads, head_width, vocabulary_size, most_positions;
    float rope_base;
    linear embedding, output; /* both [vocabulary][width] */
    layer_norm last_norm;
    llama_block blocks[MAX_BLOCKS];
    linear_extent extent;

    /* The connector makes one token of each `shuffle` by `shuffle` patches. */
    grid_shape grid;
    int shuffle, image_side, image_tokens;
    linear connector;

    /* What the heatmap's read-out wants to see. */
    const float *head_shares; /* [blocks][heads] */
    int state_block;
} llama_spec;

/* NULL if the reader or the arena has failed. */
const llama_spec *llama_read(model_reader *reader, grid_layout grid, arena *arena);
/* From one view's patches to [image_tokens][width]. False when memory runs out. */
bool llama_connect(const llama_spec *spec, const machine *machine, const float *patches,
                   float *tokens);

/* One request's cache and buffers. */
typedef struct llama llama;

/* Of the last token that was fed; valid until the next. The caller may change the logits. */
typedef struct {
    float *logits;          /* [vocabulary] */
    const float *attention; /* [positions so far]: the heads' weights, mixed by `head_shares` */
    const float *state;     /* [width]: the residual after `state_block` */
} llama_output;

/* With room for `capacity` positions. NULL when memory runs out. */
llama *llama_new(const llama_spec *spec, const machine *machine, int capacity, arena *arena);
/* Reads `count` more positions, given as [count][width]. */
llama_output llama_feed(llama *llama, const float *embeddings, int count);

#endif
