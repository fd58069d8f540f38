/* How a recurrent decoder scores a grid's cells against its state. */
#ifndef ATTENTION_RULE_H
#define ATTENTION_RULE_H

#include "encoder/grid.h"
#include "model/layers.h"

typedef struct attention_rule attention_rule;
struct attention_rule {
    grid_layout grid;
    /* Works out what all of a photo's words share, in `key_room` floats. May be NULL. */
    void (*prepare)(const attention_rule *rule, const linear_workspace *workspace,
                    const float *grid, float *keys);
    /* `query` is query(state), or a copy of the state if there is no such layer, and may be
     * overwritten. NULL if the decoder does not attend. */
    void (*score)(const attention_rule *rule, const kernels *kernels, const float *grid,
                  const float *keys, float *query, float *scores);
    size_t key_room;
    bool has_query;
    bool is_hard; /* takes the best cell alone, in place of a weighted sum */
    linear key, query;
    const float *weights;
};

/* Each completes a rule whose `grid` is set. */
void read_additive_rule(attention_rule *rule, layer_reader *layers, const cJSON *section,
                        int state_width);
void read_dot_rule(attention_rule *rule, layer_reader *layers, int state_width, bool is_general);

#endif
