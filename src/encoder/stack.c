/* Only attention mixes tokens, so between two attentions a thread takes a band of tokens through
 * every layer while they are in its cache. */
#include "encoder/stack.h"

#include "kernels/attention.h"

#include <stdio.h>

/* A float model's bits depend on its bands, so those never depend on the machine. */
enum { FLOAT_BAND_ROWS = 24, FLOAT_BAND_STEP = 4, FLOAT_QUERIES = 48 };

/* What one thread works in. */
typedef struct {
    linear_workspace workspace;
    float *hidden;       /* [band][width] */
    float *intermediate; /* [band][the widest input or output] */
    float *head;         /* one head's keys and values, as attention wants them */
    float *weights;      /* [FLOAT_QUERIES][tokens], for float attention */
} scratch;

struct stack {
    const stack_spec *spec;
    pool *pool;
    machine one_thread;
    scratch *scratches;
    token_embedder *embed;
    const void *input;
    token_groups groups;
    int bands, band_step;
    int block;       /* whose attention comes next */
    int head_parts;  /* a head's queries are shared among this many tasks */
    float *residual; /* [groups][width] */
    float *qkv;      /* [groups][query | key | value]; attention's output replaces the query */
};

typedef struct {
    const stack *stack;
    const scratch *scratch;
    int first, rows;
    float *residual, *qkv;
} band;

static int band_start(const stack *self, int index) {
    int tokens = self->groups.count, steps = tokens / self->band_step;
    return index < self->bands ? index * steps / self->bands * self->band_step : tokens;
}

/* Returns the rows of the largest. */
static int plan_bands(stack *self) {
    const blocking *sizes = &self->one_thread.kernels->blocking;
    int tokens = self->groups.count, threads = pool_size(self->pool), most = 0;
    self->bands = tokens / FLOAT_BAND_ROWS;
    self->band_step = FLOAT_BAND_STEP;
    const layer *sample = &self->spec->blocks[0].qkv.layer;
    if (sample->packed) {
        int rows = sample->group_scales ? sizes->grouped_band_rows : sizes->band_rows;
        self->bands = round_up(MAX(1, tokens / rows), threads);
        self->bands = MIN(self->bands, tokens / MAX(sizes->tile_rows, FLOAT_BAND_ROWS));
        self->band_step = sizes->tile_rows;
    }
    self->bands = MAX(1, self->bands);
    for (int i = 0; i < self->bands; i++)
        most = MAX(most, band_start(self, i + 1) - band_start(self, i));
    return most;
}

static band band_at(const stack *self, int index, int thread) {
    const stack_spec *spec = self->spec;
    int first = band_start(self, index), end = band_start(self, index + 1);
    size_t at = (size_t)first * spec->shape.width;
    return (band){self,        &self->scratches[thread], first,
                  end - first, self->residual + at,      self->qkv + 3 * at};
}

static void apply(band band, const linear *linear, const float *input, float *output) {
    linear_apply(linear, &band.scratch->workspace, input, linear->inputs, band.rows, output);
}

static void start_block(band band, const stack_block *block) {
    band.stack->one_thread.kernels->normalise(&block->attention_norm, band.residual, band.rows,
                                              band.scratch->hidden);
    apply(band, &block->qkv, band.scratch->hidden, band.qkv);
}

static void finish_block(band band, const stack_block *block) {
    const kernels *kernels = band.stack->one_thread.kernels;
    const stack_shape *shape = &band.stack->spec->shape;
    const scratch *scratch = band.scratch;
    linear_apply(&block->project, &scratch->workspace, band.qkv, linear_stride(&block->qkv),
                 band.rows, scratch->hidden);
    kernels->add(band.residual, scratch->hidden, band.rows * shape->width);
    kernels->normalise(&block->mlp_norm, band.residual, band.rows, scratch->hidden);
    apply(band, &block->mlp_up, scratch->hidden, scratch->intermediate);
    if (band.stack->spec->has_tanh_gelu)
        kernels->tanh_gelu(scratch->intermediate, band.rows * shape->hidden_width);
    else
        kernels->gelu(scratch->intermediate, band.rows * shape->hidden_width);
    apply(band, &block->mlp_down, scratch->intermediate, scratch->hidden);
    kernels->add(band.residual, scratch->hidden, band.rows * shape->width);
}

static void leave_block(void *job, int index, int thread) {
    const stack *self = job;
    band band = band_at(self, index, thread);
    if (self->block == 0)
        self->embed(self->input,
                    (token_band){band.first, band.rows, band.residual, band.scratch->intermediate,
                                 &band.scratch->workspace});
    else
        finish_block(band, &self->spec->blocks[self->block - 1]);
}

static void enter_block(void *job, int index, int thread) {
    const stack *self = job;
    const stack_spec *spec = self->spec;
    band band = band_at(self, index, thread);
    if (self->block < spec->shape.blocks)
        start_block(band, &spec->blocks[self->block]);
    else
        self->one_thread.kernels->normalise(&spec->last_norm, band.residual, band.rows,
                                            band.residual);
}

static void advance_band(void *job, int index, int thread) {
    leave_block(job, index, thread);
    enter_block(job, index, thread);
}

static void attend_float(const kernels *kernels, const head_rows *rows, int first, int end,
                         const scratch *scratch) {
    head_kv head = head_at(scratch->head, 0, rows->count, rows->width);
    head_store(head, 0, rows->count, rows->keys, rows->values, rows->stride);
    for (; first < end; first += FLOAT_QUERIES) {
        matrix own = {rows->queries + first * rows->stride, rows->stride};
        head_attend(kernels, head, own, MIN(FLOAT_QUERIES, end - first), rows->bias,
                    scratch->weights, own);
    }
}

static void attend(void *job, int task, int thread) {
    const stack *self = job;
    const stack_spec *spec = self->spec;
    size_t width = spec->shape.width;
    int head_width = spec->shape.width / spec->shape.heads, part = task % self->head_parts;
    float *queries = self->qkv + (size_t)(task / self->head_parts) * head_width;
    int count = self->groups.count;
    const float *bias = count < spec->tokens ? self->groups.bias : NULL;
    head_rows head = {count,           head_width,          3 * width, queries,
                      queries + width, queries + 2 * width, bias};
    int first = part * count / self->head_parts;
    int end = (part + 1) * count / self->head_parts;
    if (spec->blocks[self->block].qkv.layer.packed)
        self->one_thread.kernels->attend_int16(&head, first, end, self->scratches[thread].head);
    else
        attend_float(self->one_thread.kernels, &head, first, end, &self->scratches[thread]);
}

static bool may_go_on(const stack *self) {
    return !self->spec->is_paced || pool_may_go_on(self->pool);
}

/* Takes every token from one attention to the next. */
static void advance(stack *self, const merge_plan *plan) {
    int kept = plan ? plan->kept[self->block] : 0;
    if (kept == 0 || kept >= self->groups.count) {
        pool_run(self->pool, advance_band, self, self->bands);
        return;
    }
    pool_run(self->pool, leave_block, self, self->bands);
    groups_merge(&self->groups, self->residual, plan, self->block);
    plan_bands(self);
    pool_run(self->pool, enter_block, self, self->bands);
}

const float *stack_run(stack *self, token_embedder *embed, const void *input,
                       const merge_plan *plan) {
    const stack_shape *shape = &self->spec->shape;
    self->embed = embed;
    self->input = input;
    groups_reset(&self->groups);
    plan_bands(self);
    for (self->block = 0; self->block < shape->blocks; self->block++) {
        if (!may_go_on(self))
            return NULL;
        advance(self, plan);
        if (!may_go_on(self))
            return NULL;
        pool_run(self->pool, attend, self, self->head_parts * shape->heads);
    }
    advance(self, NULL);
    groups_spread(&self->groups, self->residual);
    return self->residual;
}

stack *stack_new(const stack_spec *spec, const machine *machine, arena *arena) {
    const stack_shape *shape = &spec->shape;
    stack *self = arena_alloc(arena, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (stack){
        .spec = spec,
        .pool = machine->pool,
        .one_thread = {machine->kernels, NULL},
        .scratches = arena_alloc(arena, pool_size(machine->pool), sizeof(scratch)),
        .head_parts = divide_up(3 * pool_size(machine->pool), shape->heads),
        .groups = token_groups_new(machine->kernels, spec->tokens, shape->width, arena),
        .residual = new_rows(arena, spec->tokens, shape->width),
        .qkv = new_rows(arena, spec->tokens, 3 * (size_t)shape->width),
    };
    linear_extent extent = {0};
    for (int i = 0; i < shape->blocks; i++) {
        extent.depth = MAX(extent.depth, spec->blocks[i].extent.depth);
        extent.outputs = MAX(extent.outputs, spec->blocks[i].extent.outputs);
    }
    int band_rows = 0, head_width = shape->width / shape->heads;
    for (self->groups.count = 1; self->groups.count <= spec->tokens; self->groups.count++)
        band_rows = MAX(band_rows, plan_bands(self));
    size_t head_bytes = MAX(head_size(spec->tokens, head_width) * sizeof(float),
                            int16_attention_size(spec->tokens, head_width));
    for (int i = 0; self->scratches && i < pool_size(machine->pool); i++)
        self->scratches[i] = (scratch){
            linear_workspace_new(&self->one_thread, band_rows, extent, arena),
            new_rows(arena, band_rows, shape->width),
            new_rows(arena, band_rows, MAX(extent.depth, extent.outputs)),
            arena_alloc(arena, head_bytes, 1),
            new_rows(arena, FLOAT_QUERIES, head_stride(spec->tokens)),
        };
    return self;
}

static void read_layers(stack_block *block, layer_reader *layers, const stack_shape *shape) {
    block->attention_norm = read_norm(layers, "attention_norm", shape);
    block->qkv = read_linear(layers, "qkv", shape->width, 3 * shape->width);
    block->project = read_linear(layers, "project", shape->width, shape->width);
    block->mlp_norm = read_norm(layers, "mlp_norm", shape);
    block->mlp_up = read_linear(layers, "widen", shape->width, shape->hidden_width);
    block->mlp_down = read_linear(layers, "narrow", shape->hidden_width, shape->width);
    linear *all[] = {&block->qkv, &block->project, &block->mlp_up, &block->mlp_down};
    for (int i = 0; i < COUNT_OF(all); i++)
        linear_bound_lanes(all[i], layers->arena);
    block->extent = layers->extent;
}

void stack_read_block(stack_spec *spec, const layer_reader *layers, int index) {
    layer_reader own = *layers;
    snprintf(own.prefix, sizeof own.prefix, "%.10sblocks.%d.", layers->prefix, index);
    read_layers(&spec->blocks[index], &own, &spec->shape);
}
