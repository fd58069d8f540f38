#include "decoder/llama.h"

#include <math.h>
#include <string.h>

enum { CHUNK_ROWS = 96 }; /* a prompt is read this many positions at a time */

struct llama {
    const llama_spec *spec;
    const kernels *kernels;
    linear_workspace workspace;
    size_t capacity;
    int position, rows, block; /* of the chunk in hand */
    float *keys;               /* [blocks][kv_heads][head_width][capacity] */
    float *values;             /* [blocks][kv_heads][capacity][head_width] */
    float *rotations;          /* [rows][head_width / 2][cosine, sine] */
    float *residual;           /* [rows][width] */
    float *hidden;             /* [rows][width] */
    float *attended;           /* [rows][width] */
    float *intermediate;       /* [rows][q | k | v, or gate | up] */
    float *weights;            /* [threads][heads of a group][capacity] */
    float *attention;          /* [kv_heads][capacity] */
    float *state;              /* [width] */
    float *logits;             /* [vocabulary] */
};

llama *llama_new(const llama_spec *spec, const machine *machine, int capacity, arena *arena) {
    llama *self = arena_alloc(arena, 1, sizeof *self);
    if (!self)
        return NULL;
    const stack_shape *shape = &spec->shape;
    size_t room = round_up(capacity, PANEL);
    size_t kv_width = (size_t)shape->blocks * spec->kv_heads * spec->head_width;
    size_t group = shape->heads / spec->kv_heads;
    *self = (llama){
        .spec = spec,
        .kernels = machine->kernels,
        .workspace = linear_workspace_new(machine, CHUNK_ROWS, spec->extent, arena),
        .capacity = room,
        .keys = new_rows(arena, kv_width, room),
        .values = new_rows(arena, kv_width, room),
        .rotations = new_rows(arena, CHUNK_ROWS, spec->head_width),
        .residual = new_rows(arena, CHUNK_ROWS, shape->width),
        .hidden = new_rows(arena, CHUNK_ROWS, shape->width),
        .attended = new_rows(arena, CHUNK_ROWS, shape->width),
        .intermediate = new_rows(arena, CHUNK_ROWS, MAX(3 * shape->width, 2 * shape->hidden_width)),
        .weights = new_rows(arena, pool_size(machine->pool) * group, room),
        .attention = new_rows(arena, spec->kv_heads, room),
        .state = new_rows(arena, 1, shape->width),
        .logits = new_rows(arena, 1, linear_stride(&spec->output)),
    };
    return arena->failed ? NULL : self;
}

/* Rotary positions (Su et al. 2021). In double, so that libm's last bit is rounded away. */
static void find_rotations(const llama *self) {
    int half = self->spec->head_width / 2;
    for (int i = 0; i < half; i++) {
        float frequency = (float)pow(self->spec->rope_base, -(double)i / half);
        for (int row = 0; row < self->rows; row++) {
            double angle = (float)(self->position + row) * frequency;
            float *rotation = self->rotations + 2 * ((size_t)row * half + i);
            rotation[0] = (float)cos(angle);
            rotation[1] = (float)sin(angle);
        }
    }
}

static void rotate(float *head, const float *rotation, int half) {
    for (int i = 0; i < half; i++, rotation += 2) {
        float first = head[i], second = head[half + i];
        head[i] = first * rotation[0] - second * rotation[1];
        head[half + i] = second * rotation[0] + first * rotation[1];
    }
}

static size_t cache_start(const llama *self, int kv_head) {
    const llama_spec *spec = self->spec;
    return ((size_t)self->block * spec->kv_heads + kv_head) * spec->head_width * self->capacity;
}

static float *qkv_of(const llama *self, int row) {
    return self->intermediate + row * linear_stride(&self->spec->blocks[self->block].qkv);
}

static void rotate_and_cache(void *job, int row, int thread) {
    (void)thread;
    const llama *self = job;
    const llama_spec *spec = self->spec;
    size_t head_width = spec->head_width, position = self->position + row;
    float *qkv = qkv_of(self, row);
    for (int head = 0; head < spec->shape.heads + spec->kv_heads; head++)
        rotate(qkv + head * head_width, self->rotations + row * head_width, spec->head_width / 2);
    for (int kv_head = 0; kv_head < spec->kv_heads; kv_head++) {
        const float *key = qkv + spec->shape.width + kv_head * head_width;
        const float *value = key + spec->kv_heads * head_width;
        size_t start = cache_start(self, kv_head);
        for (size_t i = 0; i < head_width; i++)
            self->keys[start + i * self->capacity + position] = key[i];
        memcpy(self->values + start + position * head_width, value, head_width * sizeof *value);
    }
}

/* Grouped-query attention: one row's heads that share a key and a value. */
static void attend(void *job, int task, int thread) {
    const llama *self = job;
    const llama_spec *spec = self->spec;
    int kv_head = task / self->rows, row = task % self->rows, count = self->position + row + 1;
    int group = spec->shape.heads / spec->kv_heads, first_head = kv_head * group;
    size_t head_width = spec->head_width, start = cache_start(self, kv_head);
    matrix queries = {qkv_of(self, row) + first_head * head_width, head_width};
    matrix weights = {self->weights + self->capacity * group * thread, self->capacity};
    matrix output = {self->attended + (size_t)row * spec->shape.width + first_head * head_width,
                     head_width};
    self->kernels->mix_rows(queries, group, self->keys + start, self->capacity, spec->head_width,
                            round_up(count, PANEL), weights);
    for (int head = 0; head < group; head++)
        self->kernels->softmax(weights.values + head * weights.stride, count);
    self->kernels->mix_rows(weights, group, self->values + start, head_width, count,
                            spec->head_width, output);
    if (row + 1 < self->rows)
        return;
    const float *shares = spec->head_shares + (size_t)self->block * spec->shape.heads + first_head;
    float *mixed = self->attention + kv_head * self->capacity;
    for (int head = 0; head < group; head++)
        for (int i = 0; i < count; i++)
            mixed[i] += shares[head] * weights.values[head * weights.stride + i];
}

/* SwiGLU (Shazeer 2020), left in the place of the gates. */
static void activate(void *job, int row, int thread) {
    (void)thread;
    const llama *self = job;
    int width = self->spec->shape.hidden_width;
    float *gates = self->intermediate + (size_t)row * 2 * width;
    self->kernels->gate(gates, gates, width);
    for (int i = 0; i < width; i++)
        gates[i] *= gates[width + i];
}

static void run_block(llama *self, const llama_block *block) {
    const kernels *kernels = self->kernels;
    const linear_workspace *workspace = &self->workspace;
    pool *pool = workspace->machine->pool;
    int rows = self->rows, width = self->spec->shape.width;
    kernels->rms_normalise(&block->attention_norm, self->residual, rows, self->hidden);
    linear_apply(&block->qkv, workspace, self->hidden, width, rows, self->intermediate);
    pool_run(pool, rotate_and_cache, self, rows);
    pool_run(pool, attend, self, rows * self->spec->kv_heads);
    linear_apply(&block->project, workspace, self->attended, width, rows, self->hidden);
    kernels->add(self->residual, self->hidden, rows * width);

    kernels->rms_normalise(&block->mlp_norm, self->residual, rows, self->hidden);
    linear_apply(&block->gate_up, workspace, self->hidden, width, rows, self->intermediate);
    pool_run(pool, activate, self, rows);
    linear_apply(&block->mlp_down, workspace, self->intermediate, linear_stride(&block->gate_up),
                 rows, self->hidden);
    kernels->add(self->residual, self->hidden, rows * width);
}

static const float *last_row(const llama *self) {
    return self->residual + (size_t)(self->rows - 1) * self->spec->shape.width;
}

static void read_chunk(llama *self, const float *embeddings) {
    const llama_spec *spec = self->spec;
    size_t row_bytes = spec->shape.width * sizeof *embeddings;
    memcpy(self->residual, embeddings, self->rows * row_bytes);
    memset(self->attention, 0, spec->kv_heads * self->capacity * sizeof *self->attention);
    find_rotations(self);
    for (self->block = 0; self->block < spec->shape.blocks; self->block++) {
        run_block(self, &spec->blocks[self->block]);
        if (self->block == spec->state_block)
            memcpy(self->state, last_row(self), row_bytes);
    }
    self->position += self->rows;
}

llama_output llama_feed(llama *self, const float *embeddings, int count) {
    const llama_spec *spec = self->spec;
    for (int first = 0; first < count; first += CHUNK_ROWS) {
        self->rows = MIN(CHUNK_ROWS, count - first);
        read_chunk(self, embeddings + (size_t)first * spec->shape.width);
    }
    for (int kv_head = 1; kv_head < spec->kv_heads; kv_head++)
        self->kernels->add(self->attention, self->attention + kv_head * self->capacity,
                           self->position);
    self->kernels->rms_normalise(&spec->last_norm, last_row(self), 1, self->hidden);
    linear_apply(&spec->output, &self->workspace, self->hidden, spec->shape.width, 1, self->logits);
    return (llama_output){self->logits, self->attention, self->state};
}
