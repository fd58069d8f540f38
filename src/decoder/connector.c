/* Pixel shuffle: a square of patches is laid side by side, and projected to one token. */
#include "decoder/llama.h"

#include <string.h>

bool llama_connect(const llama_spec *spec, const machine *machine, const float *patches,
                   float *tokens) {
    const linear *connector = &spec->connector;
    arena scratch = {0};
    linear_extent extent = {connector->layer.depth, connector->layer.outputs};
    linear_workspace workspace =
        linear_workspace_new(machine, spec->image_tokens, extent, &scratch);
    float *shuffled = new_rows(&scratch, spec->image_tokens, connector->inputs);
    bool has_room = !scratch.failed;
    if (has_room) {
        size_t run = (size_t)spec->shuffle * spec->grid.channels; /* one row of a square */
        for (size_t row = 0; row < (size_t)spec->grid.rows; row++)
            for (size_t column = 0; column < (size_t)spec->image_side; column++, patches += run) {
                size_t token = row / spec->shuffle * spec->image_side + column;
                memcpy(shuffled + token * connector->inputs + row % spec->shuffle * run, patches,
                       run * sizeof *patches);
            }
        linear_apply(connector, &workspace, shuffled, connector->inputs, spec->image_tokens,
                     tokens);
    }
    arena_free(&scratch);
    return has_room;
}
