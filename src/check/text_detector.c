#include "check/text_detector.h"

#include <math.h>

enum { STRONGEST_CELLS = 6 };

text_detector text_detector_read(model_reader *reader, grid_layout grid, arena *arena) {
    const cJSON *listed = member(reader->file->header, "writing"), *item;
    float *weights = NULL;
    if (listed && require(reader, cJSON_GetArraySize(listed) == grid.width + 1,
                          "writing must have %d numbers", grid.width + 1))
        weights = arena_alloc(arena, grid.width + 1, sizeof *weights);
    int count = 0;
    cJSON_ArrayForEach(item, listed) {
        if (weights)
            weights[count++] = read_float(reader, item, "a weight of writing", -1e9f, 1e9f);
    }
    return (text_detector){grid, weights};
}

/* Text may fill little of a picture, so only its strongest cells count. */
bool shows_text(const text_detector *probe, const kernels *kernels, const float *grid) {
    if (!probe->weights)
        return false;
    float strongest[STRONGEST_CELLS];
    for (int i = 0; i < STRONGEST_CELLS; i++)
        strongest[i] = -INFINITY;
    for (size_t cell = 0; cell < (size_t)cell_count(probe->grid.shape); cell++) {
        float score = kernels->dot(probe->weights, grid + cell * probe->grid.shape.channels,
                                   probe->grid.width);
        for (int i = 0; i < STRONGEST_CELLS; i++) {
            float weaker = MIN(score, strongest[i]);
            strongest[i] = MAX(score, strongest[i]);
            score = weaker;
        }
    }
    float sum = 0;
    for (int i = 0; i < STRONGEST_CELLS; i++)
        sum += strongest[i];
    return sum / STRONGEST_CELLS + probe->weights[probe->grid.width] > 0;
}
