#include "decoder/llama.h"

#include <math.h>
#include <string.h>

enum { CHUNK_ROWS = 104, CHUNK_OUTPUTS = 16 }; /* the most that share a pass */
enum { NO_NODE = -1 };

typedef struct {
    llama_sequence *sequence;
    int position, slot; /* in its text, and in the cache; only a guess's differ */
    int node;           /* NO_NODE if its output is not wanted */
} place;

struct llama {
    const llama_spec *spec;
    const kernels *kernels;
    linear_workspace workspace;
    int rows, outputs, block; /* of the chunk in hand */
    bool must_finish, is_stopped;
    place places[CHUNK_ROWS];
    float *frequencies;  /* [head_width / 2] */
    float *rotations;    /* [rows][head_width / 2][cosine, sine] */
    float *residual;     /* [rows][width] */
    float *hidden;       /* [rows][width] */
    float *attended;     /* [rows][width] */
    float *intermediate; /* [rows][q | k | v, or gate | up] */
    float *weights;      /* [threads][heads of a group][most slots] */
    float *logits;       /* [outputs][vocabulary] */
};

static size_t weights_a_thread(const llama_spec *spec) {
    size_t group = spec->shape.heads / spec->kv_heads;
    return group * round_up(spec->most_positions + MOST_NODES, PANEL);
}

llama *llama_new(const llama_spec *spec, const machine *machine, arena *arena) {
    llama *self = arena_alloc(arena, 1, sizeof *self);
    if (!self)
        return NULL;
    const stack_shape *shape = &spec->shape;
    int half = spec->head_width / 2;
    *self = (llama){
        .spec = spec,
        .kernels = machine->kernels,
        .workspace = linear_workspace_new(machine, CHUNK_ROWS, spec->extent, arena),
        .frequencies = new_rows(arena, 1, half),
        .rotations = new_rows(arena, CHUNK_ROWS, spec->head_width),
        .residual = new_rows(arena, CHUNK_ROWS, shape->width),
        .hidden = new_rows(arena, CHUNK_ROWS, shape->width),
        .attended = new_rows(arena, CHUNK_ROWS, shape->width),
        .intermediate = new_rows(arena, CHUNK_ROWS, MAX(3 * shape->width, 2 * shape->hidden_width)),
        .weights = new_rows(arena, pool_size(machine->pool), weights_a_thread(spec)),
        .logits = new_rows(arena, CHUNK_OUTPUTS, linear_stride(&spec->output)),
    };
    if (arena->failed)
        return NULL;
    for (int i = 0; i < half; i++)
        self->frequencies[i] = (float)pow(spec->rope_base, -(double)i / half);
    return self;
}

/* Rotary positions (Su et al. 2021). In double, so that libm's last bit is rounded away. */
static void find_rotations(const llama *self) {
    float *rotation = self->rotations;
    for (int row = 0; row < self->rows; row++)
        for (int i = 0; i < self->spec->head_width / 2; i++) {
            double angle = (float)self->places[row].position * self->frequencies[i];
            *rotation++ = (float)cos(angle);
            *rotation++ = (float)sin(angle);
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
    size_t head_width = spec->head_width, slot = self->places[row].slot;
    float *qkv = qkv_of(self, row);
    for (int head = 0; head < spec->shape.heads + spec->kv_heads; head++)
        rotate(qkv + head * head_width, self->rotations + row * head_width, spec->head_width / 2);
    for (int kv_head = 0; kv_head < spec->kv_heads; kv_head++) {
        const float *key = qkv + spec->shape.width + kv_head * head_width;
        const float *value = key + spec->kv_heads * head_width;
        size_t start = cache_start(self, sequence, kv_head);
        for (size_t i = 0; i < head_width; i++)
            sequence->keys[start + i * sequence->room + slot] = key[i];
        memcpy(sequence->values + start + slot * head_width, value, head_width * sizeof *value);
    }
}

/* A guess attends only to its ancestors, among which other guesses lie. Its scores are brought
 * together for the softmax, and then spread out again between zeros, so that every sum has the
 * terms and the order that it would have had with no guessing. */
static void weigh_ancestors(const kernels *kernels, place place, float *scores) {
    const guess_tree *tree = &place.sequence->tree;
    float *own = scores + place.sequence->root, ancestors[MOST_NODES];
    int depth = place.position - place.sequence->root;
    for (int node = place.node, at = depth; at > 0; node = tree->parents[node])
        ancestors[at--] = own[node];
    memcpy(own + 1, ancestors + 1, depth * sizeof *own);
    kernels->softmax(scores, place.position + 1);
    memcpy(ancestors + 1, own + 1, depth * sizeof *own);
    memset(own + 1, 0, place.node * sizeof *own);
    for (int node = place.node, at = depth; at > 0; node = tree->parents[node])
        own[node] = ancestors[at--];
}

/* Grouped-query attention: one row's heads that share a key and a value. */
static void attend(void *job, int task, int thread) {
    const llama *self = job;
    const llama_spec *spec = self->spec;
    int kv_head = task / self->rows, row = task % self->rows;
    place place = self->places[row];
    const llama_sequence *sequence = place.sequence;
    int count = place.slot + 1, padded = round_up(count, PANEL);
    int group = spec->shape.heads / spec->kv_heads, first_head = kv_head * group;
    size_t head_width = spec->head_width, start = cache_start(self, sequence, kv_head);
    matrix queries = {qkv_of(self, row) + first_head * head_width, head_width};
    matrix weights = {self->weights + weights_a_thread(spec) * thread, padded};
    matrix output = {self->attended + (size_t)row * spec->shape.width + first_head * head_width,
                     head_width};
    self->kernels->mix_rows(queries, group, sequence->keys + start, sequence->room,
                            spec->head_width, padded, weights);
    for (int head = 0; head < group; head++) {
        if (place.slot == place.position)
            self->kernels->softmax(weights.values + head * weights.stride, count);
        else
            weigh_ancestors(self->kernels, place, weights.values + head * weights.stride);
    }
    self->kernels->mix_rows(weights, group, sequence->values + start, head_width, count,
                            spec->head_width, output);
    if (place.node == NO_NODE)
        return;
    const float *shares = spec->head_shares + (size_t)self->block * spec->shape.heads + first_head;
    float *mixed = sequence->outputs[place.node].attention + kv_head * sequence->capacity;
    for (int head = 0; head < group; head++)
        for (int i = 0; i <= sequence->root; i++)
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

static float *residual_of(const llama *self, int row) {
    return self->residual + (size_t)row * self->spec->shape.width;
}

static const llama_output *output_of(const llama *self, int row) {
    const place *place = &self->places[row];
    return place->node == NO_NODE ? NULL : &place->sequence->outputs[place->node];
}

static void give_outputs(const llama *self) {
    const llama_spec *spec = self->spec;
    const llama_output *outputs[CHUNK_OUTPUTS];
    const guess_tree *last_tree = NULL;
    size_t count = 0, stride = linear_stride(&spec->output);
    for (int row = 0; row < self->rows; row++) {
        const llama_output *output = output_of(self, row);
        if (!output)
            continue;
        const llama_sequence *sequence = self->places[row].sequence;
        for (int kv_head = 1; kv_head < spec->kv_heads; kv_head++)
            self->kernels->add(output->attention, output->attention + kv_head * sequence->capacity,
                               sequence->root + 1);
        self->kernels->rms_normalise(&spec->last_norm, residual_of(self, row), 1,
                                     self->hidden + count * spec->shape.width);
        outputs[count++] = output;
        last_tree = &sequence->tree;
    }
    if (!last_tree)
        return;
    bool is_one_tree = (int)count == last_tree->count;
    linear_apply(&spec->output, &self->workspace, self->hidden, spec->shape.width, (int)count,
                 is_one_tree ? outputs[0]->logits : self->logits);
    for (size_t i = 0; !is_one_tree && i < count; i++)
        memcpy(outputs[i]->logits, self->logits + i * stride, stride * sizeof(float));
}

static bool may_go_on(llama *self) {
    self->is_stopped = self->is_stopped || !pool_may_go_on(self->workspace.machine->pool);
    return !self->is_stopped || self->must_finish;
}

static void read_chunk(llama *self) {
    const llama_spec *spec = self->spec;
    find_rotations(self);
    for (self->block = 0; self->block < spec->shape.blocks && may_go_on(self); self->block++) {
        run_block(self, &spec->blocks[self->block]);
        for (int row = 0; self->block == spec->state_block && row < self->rows; row++)
            if (output_of(self, row))
                memcpy(output_of(self, row)->state, residual_of(self, row),
                       spec->shape.width * sizeof(float));
    }
    if (self->block == spec->shape.blocks)
        give_outputs(self);
    self->rows = self->outputs = 0;
}

/* Gives the place for its embedding. */
static float *add_row(llama *self, place place) {
    self->places[self->rows] = place;
    if (place.node != NO_NODE) {
        size_t length = self->spec->kv_heads * place.sequence->capacity;
        memset(output_of(self, self->rows)->attention, 0, length * sizeof(float));
        self->outputs++;
    }
    return residual_of(self, self->rows++);
}

static void add_run(llama *self, const llama_run *run) {
    llama_sequence *sequence = run->sequence;
    const guess_tree *tree = &run->guesses;
    const float *embedding = run->embeddings;
    size_t width = self->spec->shape.width;
    int root = sequence->length + run->count - 1;
    for (int at = sequence->length; at < root; at++, embedding += width) {
        if (self->rows == CHUNK_ROWS)
            read_chunk(self);
        memcpy(add_row(self, (place){sequence, at, at, NO_NODE}), embedding, width * sizeof(float));
    }
    if (self->rows + tree->count > CHUNK_ROWS || self->outputs + tree->count > CHUNK_OUTPUTS)
        read_chunk(self);
    sequence->tree = *tree;
    sequence->root = root;
    sequence->node = 0;
    sequence->length = root + 1;
    memcpy(add_row(self, (place){sequence, root, root, 0}), embedding, width * sizeof(float));
    for (int node = 1; node < tree->count; node++) {
        place guess = {sequence, root + depth_of(tree, node), root + node, node};
        linear_row(&self->spec->embedding, tree->tokens[node], add_row(self, guess));
    }
}

bool llama_read_runs(llama *self, const llama_run *runs, int count, bool must_finish) {
    self->must_finish = must_finish;
    self->is_stopped = false;
    for (int i = 0; i < count; i++)
        add_run(self, &runs[i]);
    read_chunk(self);
    return !self->is_stopped;
}
