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

/* One text's cache, and what its last position gave. */
typedef struct {
    size_t capacity, room; /* the positions that it may reach, and that its cache holds so far */
    int length;
    float *keys;      /* [blocks][kv_heads][head_width][room] */
    float *values;    /* [blocks][kv_heads][room][head_width], in the same allocation */
    float *logits;    /* [vocabulary]; the caller may change them */
    float *attention; /* [length]: the heads' weights, mixed by `head_shares` */
    float *state;     /* [width]: the residual after `state_block` */
} llama_sequence;

llama_sequence llama_sequence_new(const llama_spec *spec, int capacity, arena *arena);
/* Must come before `count` more positions are read. Most texts end long before their limit, so the
 * cache grows with them. False when memory runs out. */
bool llama_sequence_make_room(llama_sequence *sequence, const llama_spec *spec, int count);
void llama_sequence_free(llama_sequence *sequence);

/* A run of positions' keys and values, apart from any sequence, has this many floats for each. */
size_t llama_position_floats(const llama_spec *spec);
void llama_sequence_export(const llama_sequence *sequence, const llama_spec *spec, size_t first,
                           size_t count, float *run);
/* As if it had read them. They must have been exported from the same place. */
void llama_sequence_append(llama_sequence *sequence, const llama_spec *spec, const float *run,
                           size_t count);

/* The buffers that sequences of up to `capacity` positions share. NULL when memory runs out. */
typedef struct llama llama;
llama *llama_new(const llama_spec *spec, const machine *machine, size_t capacity, arena *arena);

enum { MOST_SEQUENCES = 4 };

/* Each reads `count` more positions, given as [count][width]: all of one sequence, or one for each
 * of up to MOST_SEQUENCES, which then share a pass over the weights. False if the pool's pacer
 * stopped it, which leaves the sequences of no use. */
bool llama_read_prompt(llama *llama, llama_sequence *sequence, const float *embeddings, int count);
bool llama_step(llama *llama, llama_sequence *const *sequences, const float *embeddings, int count);

#endif
