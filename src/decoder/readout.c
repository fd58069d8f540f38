#include "decoder/readout.h"

#include <math.h>

enum { MOST_RANK = 256 };
static const double FAINTEST = 1e-4;

readout_spec readout_read(model_reader *reader, const llama_spec *llama, arena *arena) {
    const cJSON *section = member(reader->file->header, "readout");
    readout_spec spec = {llama, .rank = read_int(reader, section, "rank", PANEL, MOST_RANK)};
    require(reader, spec.rank % PANEL == 0, "the read-out's rank must be a multiple of %d", PANEL);
    spec.prior_gain = read_float(reader, member(section, "prior_gain"), "prior_gain", -100, 100);
    spec.likeness_gain =
        read_float(reader, member(section, "likeness_gain"), "likeness_gain", -100, 100);
    layer_reader layers = {reader, arena, .prefix = "readout."};
    spec.keys = read_linear(&layers, "keys", llama->grid.channels, 2 * spec.rank);
    spec.query = read_linear(&layers, "query", llama->shape.width, spec.rank);
    return spec;
}

static void set_length(const kernels *kernels, const float *vector, int count, float length,
                       float *output) {
    float gain = length / (sqrtf(kernels->dot(vector, vector, count)) + 1e-12f);
    for (int i = 0; i < count; i++)
        output[i] = vector[i] * gain;
}

readout readout_new(const readout_spec *spec, const machine *machine, const float *patches,
                    arena *arena) {
    grid_shape grid = spec->llama->grid;
    size_t stride = 2 * (size_t)spec->rank;
    linear_extent extent = {MAX(spec->keys.layer.depth, spec->query.layer.depth), 2 * spec->rank};
    readout self = {spec, linear_workspace_new(machine, cell_count(grid), extent, arena),
                    .keys = new_rows(arena, cell_count(grid), stride),
                    .state = new_rows(arena, 1, spec->llama->shape.width),
                    .vectors = new_rows(arena, 1, stride)};
    if (arena->failed)
        return self;
    linear_apply(&spec->keys, &self.workspace, patches, grid.channels, cell_count(grid), self.keys);
    for (int patch = 0; patch < cell_count(grid); patch++)
        set_length(machine->kernels, self.keys + patch * stride, spec->rank, 1,
                   self.keys + patch * stride);
    return self;
}

typedef struct {
    int before, after;
    float share; /* of `after` */
} neighbours;

static neighbours find_neighbours(const llama_spec *llama, int index) {
    float place = fmaxf(0, ((float)index + 0.5f) / (float)llama->shuffle - 0.5f);
    int before = (int)place;
    return (neighbours){before, MIN(before + 1, llama->image_side - 1), place - (float)before};
}

static float blend(const float *row, neighbours x) {
    return row[x.before] * (1 - x.share) + row[x.after] * x.share;
}

/* Bilinear, and summing to one. */
static void enlarge(const llama_spec *llama, const float *attention, float *prior) {
    size_t side = llama->grid.rows, coarse = llama->image_side;
    float sum = 1e-30f;
    for (size_t patch = 0; patch < side * side; patch++) {
        neighbours y = find_neighbours(llama, (int)(patch / side));
        neighbours x = find_neighbours(llama, (int)(patch % side));
        prior[patch] = blend(attention + y.before * coarse, x) * (1 - y.share) +
                       blend(attention + y.after * coarse, x) * y.share;
        sum += prior[patch];
    }
    for (size_t patch = 0; patch < side * side; patch++)
        prior[patch] /= sum;
}

void readout_map(const readout *self, const float *attention, const float *state, float *map) {
    const readout_spec *spec = self->spec;
    const kernels *kernels = self->workspace.machine->kernels;
    int patches = cell_count(spec->llama->grid), width = spec->llama->shape.width;
    size_t stride = 2 * (size_t)spec->rank;
    enlarge(spec->llama, attention, map);
    kernels->mix_rows((matrix){map, 0}, 1, self->keys, stride, patches, spec->rank,
                      (matrix){self->vectors, 0});
    set_length(kernels, self->vectors, spec->rank, spec->likeness_gain, self->vectors);
    set_length(kernels, state, width, sqrtf((float)width), self->state);
    linear_apply(&spec->query, &self->workspace, self->state, width, 1, self->vectors + spec->rank);
    for (int patch = 0; patch < patches; patch++)
        map[patch] = spec->prior_gain * (float)log(map[patch] + FAINTEST) +
                     kernels->dot(self->keys + patch * stride, self->vectors, (int)stride);
    kernels->softmax(map, patches);
}
