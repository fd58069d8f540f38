/* weights . f(key(cell) + query(state)), where f is tanh (Bahdanau et al. 2014) or a ReLU. */
#include "decoder/attention_rule.h"

#include <string.h>

static void project_keys(const attention_rule *rule, const linear_workspace *workspace,
                         const float *grid, float *keys) {
    size_t width = rule->key.layer.outputs, stride = linear_stride(&rule->key);
    int cells = cell_count(rule->grid.shape);
    linear_apply(&rule->key, workspace, grid, rule->grid.shape.channels, cells, keys);
    for (int cell = 1; width < stride && cell < cells; cell++)
        memmove(keys + cell * width, keys + cell * stride, width * sizeof *keys);
}

static void prepare_tanh(const attention_rule *rule, const linear_workspace *workspace,
                         const float *grid, float *keys) {
    project_keys(rule, workspace, grid, keys);
    workspace->machine->kernels->exp_doubled(keys, cell_count(rule->grid.shape) *
                                                       rule->key.layer.outputs);
}

static void score_tanh(const attention_rule *rule, const kernels *kernels, const float *grid,
                       const float *keys, float *query, float *scores) {
    (void)grid;
    int width = rule->key.layer.outputs;
    kernels->exp_doubled(query, width);
    kernels->additive_scores(keys, query, rule->weights, cell_count(rule->grid.shape), width,
                             scores);
}

static void score_relu(const attention_rule *rule, const kernels *kernels, const float *grid,
                       const float *keys, float *query, float *scores) {
    (void)grid;
    int width = rule->key.layer.outputs;
    float rectified[MAX_WIDTH];
    for (int cell = 0; cell < cell_count(rule->grid.shape); cell++, keys += width) {
        for (int i = 0; i < width; i++)
            rectified[i] = MAX(keys[i] + query[i], 0);
        scores[cell] = kernels->dot(rectified, rule->weights, width);
    }
}

void read_additive_rule(attention_rule *rule, layer_reader *layers, const cJSON *section,
                        int state_width) {
    int width = read_int(layers->reader, section, "attention_width", 1, MAX_WIDTH);
    bool relu = cJSON_IsTrue(member(section, "relu"));
    rule->prepare = relu ? project_keys : prepare_tanh;
    rule->score = relu ? score_relu : score_tanh;
    rule->has_query = true;
    rule->key = read_linear(layers, "key", rule->grid.width, width);
    rule->query = read_linear(layers, "query", state_width, width);
    rule->weights = read_vector(layers->reader, "score", "weight", width);
    rule->key_room = cell_count(rule->grid.shape) * linear_stride(&rule->key);
}
