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

enum { MOST_NODES = 8 };

/* Node 0 is a known position, and the others are guesses at what follows their parents. */
typedef struct {
    int count;
    int tokens[MOST_NODES], parents[MOST_NODES]; /* a parent comes before its children */
} guess_tree;

int depth_of(const guess_tree *tree, int node);

/* What the model gave at one position. */
typedef struct {
    float *logits;    /* [vocabulary]; the caller may change them */
    float *attention; /* [root + 1]: the heads' weights, mixed by `head_shares` */
    float *state;     /* [width]: the residual after `state_block` */
} llama_output;

/* One text's cache, and what the last pass gave. The caller may shorten it. */
typedef struct {
    size_t capacity, room; /* the positions that it may reach, and that its cache holds so far */
    int length;
    float *keys;     /* [blocks][kv_heads][head_width][room] */
    float *values;   /* [blocks][kv_heads][room][head_width], in the same allocation */
    guess_tree tree; /* whose nodes lie side by side in the cache, from `root` on */
    int root, node;  /* `node` is that of its last position */
    llama_output outputs[MOST_NODES];
} llama_sequence;

static inline const llama_output *last_output(const llama_sequence *sequence) {
    return &sequence->outputs[sequence->node];
}

llama_sequence llama_sequence_new(const llama_spec *spec, int capacity, arena *arena);
/* Must come before `count` more positions are read. Most texts end long before their limit, so the
 * cache grows with them. It forgets the guesses. False when memory runs out. */
bool llama_sequence_make_room(llama_sequence *sequence, const llama_spec *spec, int count);
void llama_sequence_free(llama_sequence *sequence);
/* If this token was guessed, the sequence goes on as if it had read it, to the last bit. */
bool llama_sequence_follow(llama_sequence *sequence, const llama_spec *spec, int token);
/* Lengthens it to `length`, from one that has read the same embeddings so far. */
void llama_sequence_borrow(llama_sequence *sequence, const llama_spec *spec,
                           const llama_sequence *lender, int length);

/* A run of positions' keys and values, apart from any sequence, has this many floats for each. */
size_t llama_position_floats(const llama_spec *spec);
void llama_sequence_export(const llama_sequence *sequence, const llama_spec *spec, size_t first,
                           size_t count, float *run);
/* As if it had read them. They must have been exported from the same place. */
void llama_sequence_append(llama_sequence *sequence, const llama_spec *spec, const float *run,
                           size_t count);

/* The buffers that sequences share. NULL when memory runs out. */
typedef struct llama llama;
llama *llama_new(const llama_spec *spec, const machine *machine, arena *arena);

/* More positions for a sequence to read. The last is node 0 of the guesses. */
typedef struct {
    llama_sequence *sequence;
    const float *embeddings; /* [count][width] */
    int count;
    guess_tree guesses;
} llama_run;

/* The runs share passes over the weights, and a run's bits do not depend on the others. False if
 * the pool's pacer said to stop. Unless it `must_finish`, the sequences are then of no use. */
bool llama_read_runs(llama *llama, const llama_run *runs, int count, bool must_finish);

#endif
