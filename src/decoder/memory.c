#include "decoder/memory.h"

#include <math.h>
#include <string.h>

enum { COUNTABLE = 0, TAKES_AN = 1 };

memory_head memory_head_new(const memory_spec *spec, const machine *machine, arena *arena) {
    const stack_shape *shape = &spec->shape;
    return (memory_head){
        .spec = spec,
        .workspace = linear_workspace_new(machine, shape->heads, spec->extent, arena),
        .weights = new_rows(arena, shape->heads, cell_count(spec->grid.shape)),
        .pooled = new_rows(arena, shape->heads, shape->width),
        .intermediate = new_rows(arena, 1, MAX(shape->hidden_width, shape->heads * shape->width)),
        .hidden = new_rows(arena, 1, shape->width),
        .vector = new_rows(arena, 1, shape->width),
        .scores = new_rows(arena, 1, linear_stride(&spec->vectors)),
        .shares = new_rows(arena, 1, spec->size),
        .features = new_rows(arena, spec->slots, slot_width(spec)),
    };
}

static void apply(const memory_head *self, const linear *linear, const float *input, int rows,
                  float *output) {
    linear_apply(linear, &self->workspace, input, linear->inputs, rows, output);
}

/* From the heads' values, which are in `hidden`, to a unit vector. */
static void finish_vector(const memory_head *self) {
    const memory_spec *spec = self->spec;
    const kernels *kernels = self->workspace.machine->kernels;
    int width = spec->shape.width;
    apply(self, &spec->project, self->hidden, 1, self->vector);

    kernels->normalise(&spec->mlp_norm, self->vector, 1, self->hidden);
    apply(self, &spec->mlp_up, self->hidden, 1, self->intermediate);
    kernels->tanh_gelu(self->intermediate, spec->shape.hidden_width);
    apply(self, &spec->mlp_down, self->intermediate, 1, self->hidden);
    kernels->add(self->vector, self->hidden, width);
    float length = sqrtf(kernels->dot(self->vector, self->vector, width)) + 1e-12f;
    for (int i = 0; i < width; i++)
        self->vector[i] /= length;
}

/* SigLIP's attention pool. It is here, and not in the encoder, so that a region has its own. */
static void pool_cells(const memory_head *self, const float *grid, const float *cell_bias) {
    const memory_spec *spec = self->spec;
    const kernels *kernels = self->workspace.machine->kernels;
    int cells = cell_count(spec->grid.shape), heads = spec->shape.heads, width = spec->shape.width;
    size_t channels = spec->grid.shape.channels, head_width = width / heads;
    for (size_t head = 0; head < (size_t)heads; head++) {
        float *weights = self->weights + head * cells;
        for (int cell = 0; cell < cells; cell++)
            weights[cell] =
                kernels->dot(spec->probes + head * width, grid + cell * channels, width);
        if (cell_bias)
            kernels->add(weights, cell_bias, cells);
        kernels->softmax(weights, cells);
    }
    kernels->mix_rows((matrix){self->weights, cells}, heads, grid, channels, cells, width,
                      (matrix){self->pooled, width});
    apply(self, &spec->value, self->pooled, heads, self->intermediate);
    for (size_t i = 0; i < (size_t)width; i++) /* each head keeps its own part of the values */
        self->hidden[i] = self->intermediate[i / head_width * width + i];
    finish_vector(self);
}

/* Kinds compete with kinds, and things with things. A parent also gets its children's shares. */
static void share_out(const memory_head *self) {
    const memory_spec *spec = self->spec;
    const kernels *kernels = self->workspace.machine->kernels;
    apply(self, &spec->vectors, self->vector, 1, self->scores);
    memcpy(self->shares, self->scores, spec->size * sizeof *self->shares);
    kernels->softmax(self->shares, spec->kinds);
    kernels->softmax(self->shares + spec->kinds, spec->size - spec->kinds);
    for (int i = spec->size - 1; i >= 0; i--)
        if (spec->entries[i].parent >= 0)
            self->shares[spec->entries[i].parent] += self->shares[i];
}

/* The entries from `first` to `end` with the largest shares, the best first. Returns how many. */
static int find_best(const memory_head *self, int first, int end, bool roots_only, int wanted,
                     int *best) {
    int count = 0;
    for (int entry = first; entry < end; entry++) {
        float share = self->shares[entry];
        if ((roots_only && self->spec->entries[entry].parent >= 0) ||
            (count == wanted && !(share > self->shares[best[count - 1]])))
            continue;
        int at = count < wanted ? count++ : count - 1;
        for (; at > 0 && share > self->shares[best[at - 1]]; at--)
            best[at] = best[at - 1];
        best[at] = entry;
    }
    return count;
}

/* Goes from "dog" to a breed only where one breed is sure. */
static int narrowed(const memory_head *self, int entry) {
    const memory_spec *spec = self->spec;
    for (;;) {
        int best = -1;
        for (int child = entry + 1; child < spec->size; child++)
            if (spec->entries[child].parent == entry &&
                (best < 0 || self->shares[child] > self->shares[best]))
                best = child;
        if (best < 0 || !(self->shares[best] >= spec->sure * self->shares[entry]))
            return entry;
        entry = best;
    }
}

static memory_name name_of(const memory_head *self, int index) {
    const memory_entry *entry = &self->spec->entries[index];
    return (memory_name){entry->singular, entry->plural, entry->traits[COUNTABLE] > 0,
                         entry->traits[TAKES_AN] > 0, MIN(1, self->shares[index])};
}

static void describe_slot(const memory_head *self, int entry, float *features) {
    const memory_spec *spec = self->spec;
    linear_row(&spec->vectors, entry, features);
    for (int i = 0; i < spec->shape.width; i++)
        *features++ *= spec->vector_gain;
    memcpy(features, spec->entries[entry].traits, spec->trait_count * sizeof *features);
    features += spec->trait_count;
    features[0] = self->shares[entry];
    features[1] = (float)log(self->shares[entry] + 1e-4) / 4;
    features[2] = self->scores[entry] / 10;
}

void memory_score(memory_head *self, const float *grid, const float *cell_bias) {
    pool_cells(self, grid, cell_bias);
    share_out(self);
}

void memory_pool_part(memory_head *self, const float *grid, const float *weights) {
    const memory_spec *spec = self->spec;
    int cells = cell_count(spec->grid.shape), width = spec->shape.width;
    memcpy(self->weights, weights, cells * sizeof *weights);
    self->workspace.machine->kernels->mix_rows((matrix){self->weights, cells}, 1, grid,
                                               spec->grid.shape.channels, cells, width,
                                               (matrix){self->pooled, width});
    apply(self, &spec->value, self->pooled, 1, self->hidden);
    finish_vector(self);
}

void memory_retrieve(memory_head *self, const float *grid, const float *cell_bias,
                     retrieval *found) {
    const memory_spec *spec = self->spec;
    memory_score(self, grid, cell_bias);

    int roots[MOST_SLOTS] = {0}, tags[MOST_MEMORY_TAGS];
    find_best(self, 0, spec->kinds, true, 1, roots);
    find_best(self, spec->kinds, spec->size, true, spec->slots - 1, roots + 1);
    found->slot_count = spec->slots;
    for (size_t slot = 0; slot < (size_t)spec->slots; slot++) {
        int entry = narrowed(self, roots[slot]);
        found->slots[slot] = name_of(self, entry);
        describe_slot(self, entry, self->features + slot * slot_width(spec));
    }
    found->is_plain_photo = roots[0] == PLAIN_PHOTO;
    int first_tag = found->is_plain_photo ? spec->kinds : PLAIN_PHOTO + 1;
    found->tag_count = find_best(self, first_tag, spec->size, false, MOST_MEMORY_TAGS, tags);
    for (int i = 0; i < found->tag_count; i++)
        found->tags[i] = name_of(self, tags[i]);
}
