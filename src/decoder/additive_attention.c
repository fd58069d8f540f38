#include "decoder/additive_attention.h"

#include <string.h>

void additive_keys(const additive_attention *rule, const linear_workspace *workspace,
                   const float *grid, size_t cell_stride, float *keys) {
    size_t width = rule->key.layer.outputs, stride = linear_stride(&rule->key);
    linear_apply(&rule->key, workspace, grid, cell_stride, rule->cells, keys);
    for (int cell = 1; width < stride && cell < rule->cells; cell++)
        memmove(keys + cell * width, keys + cell * stride, width * sizeof *keys);
    workspace->machine->kernels->exp_doubled(keys, rule->cells * (int)width);
}

void additive_score(const additive_attention *rule, const kernels *kernels, const float *keys,
                    float *query, float *scores) {
    int width = rule->key.layer.outputs;
    kernels->exp_doubled(query, width);
    kernels->additive_scores(keys, query, rule->score, rule->cells, width, scores);
}
