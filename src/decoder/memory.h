/* A memory of names, which a photo reads by content (Graves et al. 2014). The cells are pooled
 * into one vector, in the space of the names' text vectors. */
#ifndef MEMORY_H
#define MEMORY_H

#include "encoder/grid.h"
#include "model/layers.h"

enum { PLAIN_PHOTO = 0 }; /* the first entry */
enum { MOST_SLOTS = 16, MOST_MEMORY_TAGS = 16, MOST_NAME_WORDS = 8, LONGEST_NAME = 100 };

typedef struct {
    const char *singular, *plural;
    bool is_countable, takes_an;
    float share; /* of the probability, with all that falls back on this name */
} memory_name;

/* What a photo found. Slot 0 is its kind, and the others are things, the likeliest first. */
typedef struct retrieval {
    int slot_count, tag_count;
    bool is_plain_photo;
    memory_name slots[MOST_SLOTS], tags[MOST_MEMORY_TAGS];
} retrieval;

typedef struct {
    const char *singular, *plural;
    const float *traits;
    int parent; /* an earlier entry to fall back on, or -1 */
} memory_entry;

typedef struct {
    stack_shape shape;   /* of the pool */
    const float *probes; /* [heads][width] */
    linear value, project, mlp_up, mlp_down;
    layer_norm mlp_norm;

    int size, kinds, slots, trait_count;
    memory_entry *entries; /* the kinds of picture come first, and a plain photo first of all */
    linear vectors;        /* from a photo's unit vector to each entry's score */
    float vector_gain;     /* from a row of those weights to what the decoder reads */
    float sure; /* the share of its parent's probability at which a narrower name is said */

    grid_layout grid;
    linear_extent extent;
} memory_spec;

/* Usable unless the reader or the arena has failed. */
const memory_spec *memory_read(model_reader *reader, grid_layout grid, arena *arena);

/* What the decoder is told of a slot: its vector, its traits, and three measures of its match. */
static inline int slot_width(const memory_spec *spec) {
    return spec->shape.width + spec->trait_count + 3;
}

typedef struct {
    const memory_spec *spec;
    linear_workspace workspace;
    float *weights;      /* [heads][cells] */
    float *pooled;       /* [heads][width] */
    float *intermediate; /* [the hidden width, or heads x width] */
    float *hidden;       /* [width] */
    float *vector;       /* [width]: the photo's, of length one */
    float *scores;       /* [entries] */
    float *shares;       /* [entries] */
    float *features;     /* [slots][slot_width] */
} memory_head;

memory_head memory_head_new(const memory_spec *spec, const machine *machine, arena *arena);
/* Leaves `vector`, `scores` and `shares` in the head. `cell_bias` may be NULL. */
void memory_score(memory_head *head, const float *grid, const float *cell_bias);
/* Leaves only `vector`, of cells that are mixed by these weights, which sum to one. */
void memory_pool_part(memory_head *head, const float *grid, const float *weights);
/* Does what memory_score does, and also leaves `features`. */
void memory_retrieve(memory_head *head, const float *grid, const float *cell_bias,
                     retrieval *found);

#endif
