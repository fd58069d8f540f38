#include "decoder/llama.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_ROWS = 96 };      /* a prompt is read this many positions at a time */
enum { SPARE_POSITIONS = 24 }; /* are enough for most captions */

typedef struct {
    llama_sequence *sequence;
    int position;
    bool is_last; /* of those that the sequence was given, and so wanted */
} place;

struct llama {
    const llama_spec *spec;
    const kernels *kernels;
    linear_workspace workspace;
    size_t capacity;
    int rows, block; /* of the chunk in hand */
    place places[CHUNK_ROWS];
    float *rotations;    /* [rows][head_width / 2][cosine, sine] */
    float *residual;     /* [rows][width] */
    float *hidden;       /* [rows][width] */
    float *attended;     /* [rows][width] */
    float *intermediate; /* [rows][q | k | v, or gate | up] */
    float *weights;      /* [threads][heads of a group][capacity] */
    float *logits;       /* [sequences][vocabulary] */
};

llama_sequence llama_sequence_new(const llama_spec *spec, int capacity, arena *arena) {
    size_t padded = round_up(capacity, PANEL);
    return (llama_sequence){
        .capacity = padded,
        .logits = new_rows(arena, 1, spec->vocabulary_size),
        .attention = new_rows(arena, spec->kv_heads, padded), /* summed into the first row */
        .state = new_rows(arena, 1, spec->shape.width),
    };
}

size_t llama_position_floats(const llama_spec *spec) {
    return (size_t)2 * spec->shape.blocks * spec->kv_heads * spec->head_width;
}

/* A place in keys and values that are laid out as a sequence's are. */
typedef struct {
    float *keys;
    size_t room, position;
} cache_place;

static void copy_positions(const llama_spec *spec, cache_place to, cache_place from, size_t count) {
    size_t heads = (size_t)spec->shape.blocks * spec->kv_heads, width = spec->head_width;
    for (size_t row = 0; row < heads * width; row++)
        memcpy(to.keys + row * to.room + to.position, from.keys + row * from.room + from.position,
               count * sizeof(float));
    for (size_t head = heads; head < 2 * heads; head++) /* the values follow the keys */
        memcpy(to.keys + (head * to.room + to.position) * width,
               from.keys + (head * from.room + from.position) * width,
               count * width * sizeof(float));
}

bool llama_sequence_make_room(llama_sequence *sequence, const llama_spec *spec, int count) {
    size_t length = sequence->length, floats = llama_position_floats(spec);
    if (length + count <= sequence->room)
        return true;
    size_t room = round_up(sequence->length + count + SPARE_POSITIONS, PANEL);
    float *keys = calloc(floats * room, sizeof *keys);
    if (!keys)
        return false;
    if (length > 0)
        copy_positions(spec, (cache_place){keys, room, 0},
                       (cache_place){sequence->keys, sequence->room, 0}, length);
    free(sequence->keys);
    sequence->keys = keys;
    sequence->values = keys + floats / 2 * room;
    sequence->room = room;
    return true;
}

void llama_sequence_export(const llama_sequence *sequence, const llama_spec *spec, size_t first,
                           size_t count, float *run) {
    copy_positions(spec, (cache_place){run, count, 0},
                   (cache_place){sequence->keys, sequence->room, first}, count);
}

void llama_sequence_append(llama_sequence *sequence, const llama_spec *spec, const float *run,
                           size_t count) {
    copy_positions(spec, (cache_place){sequence->keys, sequence->room, sequence->length},
                   (cache_place){(float *)run, count, 0}, count);
    sequence->length += (int)count;
}

void llama_sequence_free(llama_sequence *sequence) {
    free(sequence->keys);
    sequence->keys = sequence->values = NULL;
    sequence->room = 0;
}

llama *llama_new(const llama_spec *spec, const machine *machine, size_t capacity, arena *arena) {
    llama *self = arena_alloc(arena, 1, sizeof *self);
    if (!self)
        return NULL;
    const stack_shape *shape = &spec->shape;
    size_t group = shape->heads / spec->kv_heads;
    *self = (llama){
        .spec = spec,
        .kernels = machine->kernels,
        .workspace = linear_workspace_new(machine, CHUNK_ROWS, spec->extent, arena),
        .capacity = capacity,
        .rotations = new_rows(arena, CHUNK_ROWS, spec->head_width),
        .residual = new_rows(arena, CHUNK_ROWS, shape->width),
        .hidden = new_rows(arena, CHUNK_ROWS, shape->width),
        .attended = new_rows(arena, CHUNK_ROWS, shape->width),
        .intermediate = new_rows(arena, CHUNK_ROWS, MAX(3 * shape->width, 2 * shape->hidden_width)),
        .weights = new_rows(arena, pool_size(machine->pool) * group, capacity),
        .logits = new_rows(arena, MOST_SEQUENCES, linear_stride(&spec->output)),
    };
    return arena->failed ? NULL : self;
}

/* Rotary positions (Su et al. 2021). In double, so that libm's last bit is rounded away. */
static void find_rotations(const llama *self) {
    int half = self->spec->head_width / 2;
    for (int i = 0; i < half; i++) {
        float frequency = (float)pow(self->spec->rope_base, -(double)i / half);
        for (int row = 0; row < self->rows; row++) {
            double angle = (float)self->places[row].position * frequency;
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

static size_t cache_start(const llama *self, const llama_sequence *sequence, int kv_head) {
    const llama_spec *spec = self->spec;
    return ((size_t)self->block * spec->kv_heads + kv_head) * spec->head_width * sequence->room;
}

static float *qkv_of(const llama *self, int row) {
    return self->intermediate + row * linear_stride(&self->spec->blocks[self->block].qkv);
}

static void rotate_and_cache(void *job, int row, int thread) {
    (void)thread;
    const llama *self = job;
    const llama_spec *spec = self->spec;
    const llama_sequence *sequence = self->places[row].sequence;
    size_t head_width = spec->head_width, position = self->places[row].position;
    float *qkv = qkv_of(self, row);
    for (int head = 0; head < spec->shape.heads + spec->kv_heads; head++)
        rotate(qkv + head * head_width, self->rotations + row * head_width, spec->head_width / 2);
    for (int kv_head = 0; kv_head < spec->kv_heads; kv_head++) {
        const float *key = qkv + spec->shape.width + kv_head * head_width;
        const float *value = key + spec->kv_heads * head_width;
        size_t start = cache_start(self, sequence, kv_head);
        for (size_t i = 0; i < head_width; i++)
            sequence->keys[start + i * sequence->room + position] = key[i];
        memcpy(sequence->values + start + position * head_width, value, head_width * sizeof *value);
    }
}

/* Grouped-query attention: one row's heads that share a key and a value. */
static void attend(void *job, int task, int thread) {
    const llama *self = job;
    const llama_spec *spec = self->spec;
    int kv_head = task / self->rows, row = task % self->rows,
        count = self->places[row].position + 1;
    const llama_sequence *sequence = self->places[row].sequence;
    int group = spec->shape.heads / spec->kv_heads, first_head = kv_head * group;
    size_t head_width = spec->head_width, start = cache_start(self, sequence, kv_head);
    matrix queries = {qkv_of(self, row) + first_head * head_width, head_width};
    matrix weights = {self->weights + self->capacity * group * thread, self->capacity};
    matrix output = {self->attended + (size_t)row * spec->shape.width + first_head * head_width,
                     head_width};
    self->kernels->mix_rows(queries, group, sequence->keys + start, sequence->room,
                            spec->head_width, round_up(count, PANEL), weights);
    for (int head = 0; head < group; head++)
        self->kernels->softmax(weights.values + head * weights.stride, count);
    self->kernels->mix_rows(weights, group, sequence->values + start, head_width, count,
                            spec->head_width, output);
    if (!self->places[row].is_last)
        return;
    const float *shares = spec->head_shares + (size_t)self->block * spec->shape.heads + first_head;
    float *mixed = sequence->attention + kv_head * sequence->capacity;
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

static const float *residual_of(const llama *self, int row) {
    return self->residual + (size_t)row * self->spec->shape.width;
}

static void add_row(llama *self, llama_sequence *sequence, bool is_last) {
    self->places[self->rows++] = (place){sequence, sequence->length++, is_last};
    if (is_last)
        memset(sequence->attention, 0, self->spec->kv_heads * sequence->capacity * sizeof(float));
}

static bool read_rows(llama *self, const float *embeddings) {
    const llama_spec *spec = self->spec;
    size_t row_bytes = spec->shape.width * sizeof *embeddings;
    memcpy(self->residual, embeddings, self->rows * row_bytes);
    find_rotations(self);
    for (self->block = 0; self->block < spec->shape.blocks; self->block++) {
        if (!pool_may_go_on(self->workspace.machine->pool))
            return false;
        run_block(self, &spec->blocks[self->block]);
        for (int row = 0; self->block == spec->state_block && row < self->rows; row++)
            if (self->places[row].is_last)
                memcpy(self->places[row].sequence->state, residual_of(self, row), row_bytes);
    }
    return true;
}

/* For the sequences of the last `count` rows. */
static void give_outputs(const llama *self, int count) {
    const llama_spec *spec = self->spec;
    int first = self->rows - count;
    self->kernels->rms_normalise(&spec->last_norm, residual_of(self, first), count, self->hidden);
    linear_apply(&spec->output, &self->workspace, self->hidden, spec->shape.width, count,
                 self->logits);
    for (int i = 0; i < count; i++) {
        const llama_sequence *sequence = self->places[first + i].sequence;
        memcpy(sequence->logits, self->logits + i * linear_stride(&spec->output),
               spec->vocabulary_size * sizeof(float));
        for (int kv_head = 1; kv_head < spec->kv_heads; kv_head++)
            self->kernels->add(sequence->attention,
                               sequence->attention + kv_head * sequence->capacity,
                               sequence->length);
    }
}

bool llama_read_prompt(llama *self, llama_sequence *sequence, const float *embeddings, int count) {
    for (int first = 0; first < count; first += CHUNK_ROWS) {
        self->rows = 0;
        for (int i = first; i < MIN(first + CHUNK_ROWS, count); i++)
            add_row(self, sequence, i + 1 == count);
        if (!read_rows(self, embeddings + (size_t)first * self->spec->shape.width))
            return false;
    }
    give_outputs(self, 1);
    return true;
}

bool llama_step(llama *self, llama_sequence *const *sequences, const float *embeddings, int count) {
    self->rows = 0;
    for (int i = 0; i < count; i++)
        add_row(self, sequences[i], true);
    if (!read_rows(self, embeddings))
        return false;
    give_outputs(self, count);
    return true;
}
