/* A Transformer decoder (Vaswani et al. 2017). A token's keys and values are written once, to a
 * slot of the cache, and a row lists the slots of its past, so reordering moves only those lists.
 */
#include "decoder/transformer_spec.h"
#include "kernels/attention.h"

#include <math.h>
#include <string.h>

typedef struct {
    float
        *heads; /* [blocks][heads] keys and values of the cells, and then of any summary or slots */
    float *bias;   /* [entries] */
    float *pooled; /* [width] */
    bool has_bias;
    retrieval found;
    float *name_tokens; /* [slots][singular, plural][embedding | key] */
} photo;

typedef struct {
    int photo;
    int16_t slots[DECODER_STEPS];
} history;

typedef struct {
    decoder base;
    const transformer_spec *spec;
    const kernels *kernels;
    linear_workspace workspace;
    memory_head memory;
    int cells, entries, head_width;
    photo photos[DECODER_PHOTOS];
    history histories[DECODER_ROWS];
    int rows, block, position, used_slots;
    /* Run i, which ends where the next starts, is of rows that attend to one photo. */
    int run_count, run_starts[DECODER_ROWS + 1];
    float *cache;        /* [slots][blocks][key | value] */
    float *residual;     /* [rows][width] */
    float *hidden;       /* [rows][width] */
    float *attended;     /* [rows][width]: attention's output */
    float *intermediate; /* [rows][qkv or the hidden width] */
    float *weights;      /* [heads][rows][entries] */
    float *summary;      /* [1, or slots][grid width] */
    float *maps;         /* [rows][cells] */
    float *logits;       /* [rows][vocabulary] */
} transformer;

static head_kv head_of(const transformer *self, const photo *photo, int block, int head) {
    return head_at(photo->heads, block * self->spec->shape.heads + head, self->entries,
                   self->head_width);
}

static void cache_cross_kv(transformer *self, const photo *photo, const float *features, int first,
                           int count) {
    const transformer_spec *spec = self->spec;
    size_t width = spec->shape.width;
    for (int block = 0; block < spec->shape.blocks; block++) {
        linear_apply(&spec->blocks[block].cross_kv, &self->workspace, features,
                     spec->base.grid.shape.channels, count, self->intermediate);
        const float *keys = self->intermediate;
        for (int head = 0; head < spec->shape.heads; head++, keys += self->head_width)
            head_store(head_of(self, photo, block, head), first, count, keys, keys + width,
                       2 * width);
    }
}

/* Each retrieved name becomes one more cell to attend to, and two tokens that can be written. */
static void read_names(transformer *self, photo *photo, const float *grid, const float *cell_bias) {
    const transformer_spec *spec = self->spec;
    int slots = spec->base.memory->slots, hidden_width = spec->shape.hidden_width;
    memory_retrieve(&self->memory, grid, cell_bias, &photo->found);
    linear_apply(&spec->slot_hidden, &self->workspace, self->memory.features,
                 spec->slot_hidden.inputs, slots, self->intermediate);
    self->kernels->gelu(self->intermediate, slots * hidden_width);
    linear_apply(&spec->slot_tokens, &self->workspace, self->intermediate, hidden_width, slots,
                 photo->name_tokens);
    linear_apply(&spec->slot_cell, &self->workspace, self->intermediate, hidden_width, slots,
                 self->summary);
    cache_cross_kv(self, photo, self->summary, self->cells, slots);
}

/* A name token's embedding and then its key, or NULL for any other token. */
static const float *name_token(const transformer *self, int row, int token) {
    const transformer_spec *spec = self->spec;
    int index = token - spec->first_name;
    if (!spec->base.memory || index < 0 || index >= 2 * spec->base.memory->slots)
        return NULL;
    return self->photos[self->histories[row].photo].name_tokens +
           (size_t)index * 2 * spec->shape.width;
}

static const retrieval *begin(decoder *base, int row, const float *grid, const float *cell_bias) {
    transformer *self = (transformer *)base;
    const transformer_spec *spec = self->spec;
    grid_layout layout = spec->base.grid;
    photo *photo = &self->photos[row];
    self->histories[row].photo = row;
    self->position = self->used_slots = 0;
    for (int cell = 0; cell < self->cells; cell += DECODER_ROWS)
        cache_cross_kv(self, photo, grid + (size_t)cell * layout.shape.channels, cell,
                       MIN(DECODER_ROWS, self->cells - cell));
    if (has_summary(layout)) {
        grid_summary(layout, grid, self->summary);
        cache_cross_kv(self, photo, self->summary, self->cells, 1);
        photo->bias[self->cells] = -INFINITY; /* it tells of the whole photo, not of a region */
    }
    photo->has_bias = cell_bias != NULL;
    if (cell_bias)
        memcpy(photo->bias, cell_bias, self->cells * sizeof *cell_bias);
    if (spec->base.memory)
        read_names(self, photo, grid, cell_bias);
    else
        pool_grid(self->kernels, layout, grid, cell_bias, self->maps, self->summary);
    const float *pooled = spec->base.memory ? self->memory.vector : self->summary;
    if (spec->has_pooled)
        linear_apply(&spec->pooled, &self->workspace, pooled, layout.width, 1, photo->pooled);
    return spec->base.memory ? &photo->found : NULL;
}

static void apply(const transformer *self, const linear *linear, const float *input,
                  float *output) {
    linear_apply(linear, &self->workspace, input, linear->inputs, self->rows, output);
}

/* A sublayer is normalised before it (pre-norm), or after its residual (post-norm). */
static const float *sublayer_input(const transformer *self, const layer_norm *norm) {
    if (!self->spec->norm_first)
        return self->residual;
    self->kernels->normalise(norm, self->residual, self->rows, self->hidden);
    return self->hidden;
}

static void add_to_residual(const transformer *self, const linear *last, const float *input,
                            const layer_norm *norm) {
    apply(self, last, input, self->hidden);
    self->kernels->add(self->residual, self->hidden, self->rows * norm->width);
    if (!self->spec->norm_first)
        self->kernels->normalise(norm, self->residual, self->rows, self->residual);
}

static float *cached(const transformer *self, int slot) {
    const stack_shape *shape = &self->spec->shape;
    return self->cache + ((size_t)slot * shape->blocks + self->block) * 2 * shape->width;
}

static void self_attend(void *job, int row, int thread) {
    (void)thread;
    const transformer *self = job;
    const int16_t *slots = self->histories[row].slots;
    size_t width = self->spec->shape.width, head_width = self->head_width;
    const float *qkv = self->intermediate + 3 * width * row;
    float *attended = memset(self->attended + row * width, 0, width * sizeof *attended);
    memcpy(cached(self, slots[self->position]), qkv + width, 2 * width * sizeof *qkv);
    for (size_t at = 0; at < width; at += head_width) {
        float weights[DECODER_STEPS];
        for (int past = 0; past <= self->position; past++)
            weights[past] =
                self->kernels->dot(qkv + at, cached(self, slots[past]) + at, self->head_width);
        self->kernels->softmax(weights, self->position + 1);
        for (int past = 0; past <= self->position; past++) {
            const float *value = cached(self, slots[past]) + width;
            for (size_t i = at; i < at + head_width; i++)
                attended[i] += weights[past] * value[i];
        }
    }
}

static float *weights_of(const transformer *self, int head, int row) {
    return self->weights + ((size_t)head * DECODER_ROWS + row) * head_stride(self->entries);
}

static void cross_attend(void *job, int task, int thread) {
    (void)thread;
    const transformer *self = job;
    const stack_shape *shape = &self->spec->shape;
    int head = task % shape->heads, run = task / shape->heads, row = self->run_starts[run];
    const photo *photo = &self->photos[self->histories[row].photo];
    matrix own = {self->attended + (size_t)row * shape->width + (size_t)head * self->head_width,
                  shape->width};
    head_attend(self->kernels, head_of(self, photo, self->block, head), own,
                self->run_starts[run + 1] - row, photo->has_bias ? photo->bias : NULL,
                weights_of(self, head, row), own);
}

static void run_block(transformer *self, const transformer_block *block) {
    const stack_shape *shape = &self->spec->shape;
    pool *pool = self->workspace.machine->pool;
    apply(self, &block->qkv, sublayer_input(self, &block->attention_norm), self->intermediate);
    pool_run(pool, self_attend, self, self->rows);
    add_to_residual(self, &block->project, self->attended, &block->attention_norm);

    apply(self, &block->cross_query, sublayer_input(self, &block->cross_norm), self->attended);
    pool_run(pool, cross_attend, self, self->run_count * shape->heads);
    add_to_residual(self, &block->cross_project, self->attended, &block->cross_norm);
    for (int head = 0; head < shape->heads; head++)
        for (int row = 0; block->heatmap_heads >> head & 1 && row < self->rows; row++)
            self->kernels->add(self->maps + (size_t)row * self->cells, weights_of(self, head, row),
                               self->cells);

    apply(self, &block->mlp_up, sublayer_input(self, &block->mlp_norm), self->intermediate);
    self->kernels->gelu(self->intermediate, self->rows * shape->hidden_width);
    add_to_residual(self, &block->mlp_down, self->intermediate, &block->mlp_norm);
}

static void embed_tokens(transformer *self, const int *tokens) {
    const transformer_spec *spec = self->spec;
    size_t width = spec->shape.width;
    const float *position = spec->positions + self->position * width;
    self->run_count = 0;
    for (int row = 0; row < self->rows; row++) {
        history *own = &self->histories[row];
        own->slots[self->position] = (int16_t)self->used_slots++;
        if (row == 0 || own->photo != own[-1].photo)
            self->run_starts[self->run_count++] = row;
        float *residual = self->residual + row * width;
        read_embedding(spec->embedding, tokens[row], spec->shape.width, residual);
        const float *name = name_token(self, row, tokens[row]);
        if (name)
            self->kernels->add(residual, name, spec->shape.width);
        self->kernels->add(residual, position, spec->shape.width);
        self->kernels->add(residual, self->photos[own->photo].pooled, spec->shape.width);
    }
    self->run_starts[self->run_count] = self->rows;
    if (!spec->norm_first)
        self->kernels->normalise(&spec->outer_norm, self->residual, self->rows, self->residual);
}

/* A pointer network (Vinyals et al. 2015): a name's logit is the state's product with its key. */
static void point_at_names(const transformer *self, const float *states) {
    const transformer_spec *spec = self->spec;
    size_t width = spec->shape.width;
    for (int row = 0; row < self->rows; row++) {
        float *logits = self->logits + row * linear_stride(&spec->output);
        const float *name;
        for (int token = spec->first_name; (name = name_token(self, row, token)); token++)
            logits[token] += self->kernels->dot(states + row * width, name + width, (int)width);
    }
}

static void predict(const transformer *self) {
    const transformer_spec *spec = self->spec;
    const float *states = sublayer_input(self, &spec->outer_norm);
    if (spec->has_transform) {
        apply(self, &spec->transform, states, self->attended);
        self->kernels->gelu(self->attended, self->rows * spec->shape.width);
        self->kernels->normalise(&spec->transform_norm, self->attended, self->rows, self->attended);
        states = self->attended;
    }
    apply(self, &spec->output, states, self->logits);
    point_at_names(self, states);
}

/* Heads that attended only at the summary leave an even map. */
static void normalise_map(float *map, int cells) {
    float sum = 0;
    for (int cell = 0; cell < cells; cell++)
        sum += map[cell];
    for (int cell = 0; cell < cells; cell++)
        map[cell] = sum > 0 ? map[cell] / sum : 1 / (float)cells;
}

static decoder_output step(decoder *base, const int *tokens, int rows) {
    transformer *self = (transformer *)base;
    const transformer_spec *spec = self->spec;
    self->rows = rows;
    memset(self->maps, 0, sizeof(float) * rows * self->cells);
    embed_tokens(self, tokens);
    for (self->block = 0; self->block < spec->shape.blocks; self->block++)
        run_block(self, &spec->blocks[self->block]);
    predict(self);
    for (size_t row = 0; row < (size_t)rows; row++)
        normalise_map(self->maps + row * self->cells, self->cells);
    self->position++;
    return (decoder_output){self->logits, linear_stride(&spec->output), self->maps};
}

static void reorder(decoder *base, const int *parents, int rows) {
    transformer *self = (transformer *)base;
    history moved[DECODER_ROWS];
    for (int row = 0; row < rows; row++)
        moved[row] = self->histories[parents[row]];
    memcpy(self->histories, moved, rows * sizeof *moved);
}

decoder *transformer_new(const decoder_spec *base, const machine *machine, arena *arena) {
    const transformer_spec *spec = (const transformer_spec *)base;
    transformer *self = arena_alloc(arena, 1, sizeof *self);
    if (!self)
        return NULL;
    const stack_shape *shape = &spec->shape;
    int cells = cell_count(base->grid.shape),
        slots = spec->base.memory ? spec->base.memory->slots : 0;
    int entries = cells + has_summary(base->grid) + slots;
    size_t width = shape->width;
    *self = (transformer){
        .base = {begin, step, reorder},
        .spec = spec,
        .kernels = machine->kernels,
        .workspace = linear_workspace_new(machine, DECODER_ROWS, spec->extent, arena),
        .cells = cells,
        .entries = entries,
        .head_width = shape->width / shape->heads,
        .cache = new_rows(arena, (size_t)DECODER_STEPS * DECODER_ROWS, 2 * width * shape->blocks),
        .residual = new_rows(arena, DECODER_ROWS, width),
        .hidden = new_rows(arena, DECODER_ROWS, width),
        .attended = new_rows(arena, DECODER_ROWS, width),
        .intermediate = new_rows(arena, DECODER_ROWS, MAX(3 * shape->width, shape->hidden_width)),
        .weights = new_rows(arena, (size_t)shape->heads * DECODER_ROWS, head_stride(entries)),
        .summary = new_rows(arena, MAX(1, slots), base->grid.width),
        .maps = new_rows(arena, DECODER_ROWS, cells),
        .logits = new_rows(arena, DECODER_ROWS, linear_stride(&spec->output)),
    };
    if (spec->base.memory)
        self->memory = memory_head_new(spec->base.memory, machine, arena);
    for (int i = 0; i < DECODER_PHOTOS; i++)
        self->photos[i] = (photo){
            .heads = new_rows(arena, shape->blocks, head_size(entries, shape->width)),
            .bias = new_rows(arena, 1, entries),
            .pooled = new_rows(arena, 1, width),
            .name_tokens = new_rows(arena, slots, 4 * width),
        };
    return arena->failed ? NULL : &self->base;
}
