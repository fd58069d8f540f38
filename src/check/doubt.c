#include "check/doubt.h"

enum { MOST_PROBES = 16 };

static void read_probes(doubt_rules *rules, model_reader *reader, const cJSON *probes,
                        arena *arena) {
    int length = rules->grid.width + 1, count = cJSON_GetArraySize(probes);
    if (!require(reader, count <= MOST_PROBES, "there are over %d probes", MOST_PROBES))
        return;
    float *value = arena_alloc(arena, (size_t)count * length, sizeof *value);
    rules->probes = value;
    rules->probe_count = count;
    const cJSON *probe, *item;
    cJSON_ArrayForEach(probe, probes) {
        if (!value || !require(reader, cJSON_GetArraySize(probe) == length,
                               "a probe must have %d numbers", length))
            return;
        cJSON_ArrayForEach(item, probe) {
            *value++ = read_float(reader, item, "a probe's weight", -1e9f, 1e9f);
        }
    }
}

static float read_least(model_reader *reader, const cJSON *section, const char *key) {
    return member(section, key) ? read_float(reader, member(section, key), key, 0, 1) : 0;
}

doubt_rules doubt_read(model_reader *reader, grid_layout grid, arena *arena) {
    const cJSON *section = member(reader->file->header, "doubt");
    doubt_rules rules = {.grid = grid};
    rules.least_confidence = read_least(reader, section, "least_confidence");
    rules.least_share = read_least(reader, section, "least_share");
    read_probes(&rules, reader, member(section, "probes"), arena);
    return rules;
}

static bool probe_fires(const kernels *kernels, grid_layout layout, const float *probe,
                        const float *grid) {
    int cells = cell_count(layout.shape);
    double score = 0;
    if (has_summary(layout)) {
        for (int i = 0; i < layout.width; i++)
            score += (double)probe[i] * grid[summary_place(layout, i)];
    } else {
        for (size_t cell = 0; cell < (size_t)cells; cell++)
            score += kernels->dot(probe, grid + cell * layout.shape.channels, layout.width);
        score /= cells;
    }
    return score + probe[layout.width] > 0;
}

bool is_unfamiliar(const doubt_rules *rules, const kernels *kernels, const float *grid,
                   float confidence, float share) {
    if (confidence < rules->least_confidence && share <= rules->least_share)
        return true;
    for (size_t i = 0; i < (size_t)rules->probe_count; i++)
        if (probe_fires(kernels, rules->grid, rules->probes + i * (rules->grid.width + 1), grid))
            return true;
    return false;
}
