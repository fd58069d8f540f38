/* cell . state, or in the general form cell . query(state) (Luong et al. 2015). Both are divided by
 * the root of the width, without which training starts from maps that are already peaked. */
#include "decoder/attention_rule.h"

#include <math.h>

static void score(const attention_rule *rule, const kernels *kernels, const float *grid,
                  const float *keys, float *query, float *scores) {
    (void)keys;
    float root = sqrtf((float)rule->grid.width);
    for (int cell = 0; cell < cell_count(rule->grid.shape);
         cell++, grid += rule->grid.shape.channels)
        scores[cell] = kernels->dot(grid, query, rule->grid.width) / root;
}

void read_dot_rule(attention_rule *rule, layer_reader *layers, int state_width, bool is_general) {
    rule->score = score;
    rule->has_query = is_general;
    if (is_general)
        rule->query = read_linear(layers, "query", state_width, rule->grid.width);
    else
        require(layers->reader, state_width == rule->grid.width,
                "dot attention needs a state as wide as a cell");
}
