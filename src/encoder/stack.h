/* A Transformer encoder's blocks and last norm, in which every token attends to every other. */
#ifndef STACK_H
#define STACK_H

#include "encoder/merging.h"

typedef struct {
    layer_norm attention_norm, mlp_norm;
    linear qkv, project, mlp_up, mlp_down;
    linear_extent extent; /* also of the layers that its reader had read before */
} stack_block;

typedef struct {
    stack_shape shape;
    int tokens;
    bool is_paced; /* so that stack_run gives NULL if the pool's pacer stops it */
    bool has_tanh_gelu;
    stack_block blocks[MAX_BLOCKS];
    layer_norm last_norm;
} stack_spec;

/* Its names follow `layers`' prefix. Read any layer that embeds the tokens first. */
void stack_read_block(stack_spec *spec, const layer_reader *layers, int index);

/* Some tokens, whose first values are wanted. */
typedef struct {
    int first, rows;
    float *values; /* [rows][width] */
    float *spare;  /* [rows][the extent's depth] */
    const linear_workspace *workspace;
} token_band;

typedef void token_embedder(const void *input, token_band band);

typedef struct stack stack;

/* Usable unless the arena has failed. */
stack *stack_new(const stack_spec *spec, const machine *machine, arena *arena);
/* Gives [tokens][width], which is valid until the next run. Threads call `embed` at once. `plan`
 * may be NULL. */
const float *stack_run(stack *stack, token_embedder *embed, const void *input,
                       const merge_plan *plan);

#endif
