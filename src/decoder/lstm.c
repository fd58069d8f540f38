/* Show, Attend and Tell (Xu et al. 2015) and its relatives. Attention comes either from the old
 * state, and feeds the LSTM (Bahdanau et al. 2014), or from the state that has read the previous
 * word, so that a map does not lag behind its word (Luong et al. 2015). */
#include "decoder/attention_rule.h"
#include "decoder/decoder.h"

#include <string.h>

typedef struct {
    decoder_spec base;
    int embedding_width, context_width, hidden_width;
    const uint16_t *embedding; /* [vocabulary][embedding_width] */
    linear start, lstm, gate, mix, output;
    attention_rule attention;
    int cells, query_stride;
    bool attends_first, has_mix;
    linear_extent extent;
} lstm_spec;

typedef struct {
    const float *grid, *cell_bias;
    float *keys; /* as the rule wants them */
} photo;

typedef struct {
    decoder base;
    const lstm_spec *spec;
    linear_workspace workspace;
    photo photos[DECODER_PHOTOS];
    int photo_of_row[DECODER_ROWS];
    float *states, *spare_states; /* [rows][embedding | context | hidden | cell] */
    float *gates;                 /* [rows][4 hidden], later [rows][context] */
    float *queries;               /* [rows][attention width] */
    float *maps;                  /* [rows][cells] */
    float *mixed;                 /* [rows][mix width] */
    float *logits;                /* [rows][vocabulary] */
} lstm_decoder;

typedef struct {
    float *embedding, *context, *hidden, *cell;
} state;

static size_t state_width(const lstm_spec *spec) {
    return spec->embedding_width + spec->context_width + 2 * (size_t)spec->hidden_width;
}

static state state_of(const lstm_decoder *self, int row) {
    const lstm_spec *spec = self->spec;
    float *embedding = self->states + row * state_width(spec);
    float *hidden = embedding + spec->embedding_width + spec->context_width;
    return (state){embedding, embedding + spec->embedding_width, hidden,
                   hidden + spec->hidden_width};
}

static const retrieval *begin(decoder *base, int row, const float *grid, const float *cell_bias) {
    lstm_decoder *self = (lstm_decoder *)base;
    const lstm_spec *spec = self->spec;
    const kernels *kernels = self->workspace.machine->kernels;
    self->photos[row].grid = grid;
    self->photos[row].cell_bias = cell_bias;
    self->photo_of_row[row] = row;
    if (spec->attention.prepare)
        spec->attention.prepare(&spec->attention, &self->workspace, grid, self->photos[row].keys);

    state state = state_of(self, row);
    pool_grid(kernels, spec->base.grid, grid, cell_bias, self->maps, state.context);
    linear_apply(&spec->start, &self->workspace, state.context, spec->context_width, 1,
                 self->gates);
    if (spec->has_mix)
        kernels->tanh(self->gates, 2 * spec->hidden_width);
    memcpy(state.hidden, self->gates, 2 * sizeof(float) * spec->hidden_width);
    return NULL;
}

static void read_tokens(lstm_decoder *self, const int *tokens, int rows) {
    const lstm_spec *spec = self->spec;
    for (int row = 0; row < rows; row++)
        read_embedding(spec->embedding, tokens[row], spec->embedding_width,
                       state_of(self, row).embedding);
    linear_apply(&spec->lstm, &self->workspace, self->states, state_width(spec), rows, self->gates);
    for (int row = 0; row < rows; row++) {
        state state = state_of(self, row);
        self->workspace.machine->kernels->lstm(self->gates + row * linear_stride(&spec->lstm),
                                               state.cell, state.hidden, spec->hidden_width);
    }
}

static void keep_best_cell(float *map, int cells) {
    int best = 0;
    for (int cell = 1; cell < cells; cell++)
        best = map[cell] > map[best] ? cell : best;
    for (int cell = 0; cell < cells; cell++)
        map[cell] = (float)(cell == best);
}

static void attend_row(void *job, int row, int thread) {
    (void)thread;
    const lstm_decoder *self = job;
    const lstm_spec *spec = self->spec;
    const attention_rule *rule = &spec->attention;
    const kernels *kernels = self->workspace.machine->kernels;
    const photo *photo = &self->photos[self->photo_of_row[row]];
    state state = state_of(self, row);
    float *map = self->maps + (size_t)row * spec->cells;
    float *query = self->queries + (size_t)row * spec->query_stride;
    if (!rule->has_query)
        memcpy(query, state.hidden, spec->hidden_width * sizeof *query);
    if (rule->score)
        rule->score(rule, kernels, photo->grid, photo->keys, query, map);
    else
        memset(map, 0, spec->cells * sizeof *map);
    if (photo->cell_bias)
        kernels->add(map, photo->cell_bias, spec->cells);
    kernels->softmax(map, spec->cells);
    if (rule->is_hard)
        keep_best_cell(map, spec->cells);
    if (!rule->score) {
        memset(state.context, 0, spec->context_width * sizeof *state.context);
        return;
    }
    weigh_cells(kernels, spec->base.grid, photo->grid, map, state.context);
    kernels->gate(state.context, self->gates + row * linear_stride(&spec->gate),
                  spec->context_width);
}

static void attend(lstm_decoder *self, int rows) {
    const lstm_spec *spec = self->spec;
    const float *hidden = state_of(self, 0).hidden;
    size_t stride = state_width(spec);
    if (spec->attention.has_query)
        linear_apply(&spec->attention.query, &self->workspace, hidden, stride, rows, self->queries);
    if (spec->attention.score)
        linear_apply(&spec->gate, &self->workspace, hidden, stride, rows, self->gates);
    pool_run(self->workspace.machine->pool, attend_row, self, rows);
}

static void predict(lstm_decoder *self, int rows) {
    const lstm_spec *spec = self->spec;
    const float *input = state_of(self, 0).hidden;
    size_t stride = state_width(spec);
    if (spec->has_mix) {
        linear_apply(&spec->mix, &self->workspace, self->states, stride, rows, self->mixed);
        input = self->mixed;
        stride = linear_stride(&spec->mix);
        self->workspace.machine->kernels->tanh(self->mixed, rows * (int)stride);
    }
    linear_apply(&spec->output, &self->workspace, input, stride, rows, self->logits);
}

static decoder_output step(decoder *base, const int *tokens, int rows) {
    lstm_decoder *self = (lstm_decoder *)base;
    if (self->spec->attends_first)
        attend(self, rows);
    read_tokens(self, tokens, rows);
    if (!self->spec->attends_first)
        attend(self, rows);
    predict(self, rows);
    return (decoder_output){self->logits, linear_stride(&self->spec->output), self->maps};
}

static void reorder(decoder *base, const int *parents, int rows) {
    lstm_decoder *self = (lstm_decoder *)base;
    size_t width = state_width(self->spec);
    int photos[DECODER_ROWS];
    float *old = self->states;
    self->states = self->spare_states;
    self->spare_states = old;
    for (int row = 0; row < rows; row++) {
        memcpy(self->states + row * width, old + parents[row] * width, width * sizeof *old);
        photos[row] = self->photo_of_row[parents[row]];
    }
    memcpy(self->photo_of_row, photos, rows * sizeof *photos);
}

static decoder *new_decoder(const decoder_spec *base, const machine *machine, arena *arena) {
    const lstm_spec *spec = (const lstm_spec *)base;
    lstm_decoder *self = arena_alloc(arena, 1, sizeof *self);
    if (!self)
        return NULL;
    int cells = spec->cells;
    *self = (lstm_decoder){
        .base = {begin, step, reorder},
        .spec = spec,
        .workspace = linear_workspace_new(machine, MAX(cells, DECODER_ROWS), spec->extent, arena),
        .states = new_rows(arena, DECODER_ROWS, state_width(spec)),
        .spare_states = new_rows(arena, DECODER_ROWS, state_width(spec)),
        .gates = new_rows(arena, DECODER_ROWS,
                          MAX(linear_stride(&spec->lstm), linear_stride(&spec->gate))),
        .queries = new_rows(arena, DECODER_ROWS, spec->query_stride),
        .maps = new_rows(arena, DECODER_ROWS, cells),
        .mixed = new_rows(arena, DECODER_ROWS, linear_stride(&spec->mix)),
        .logits = new_rows(arena, DECODER_ROWS, linear_stride(&spec->output)),
    };
    for (int i = 0; i < DECODER_PHOTOS; i++)
        self->photos[i].keys = new_rows(arena, 1, spec->attention.key_room);
    return arena->failed ? NULL : &self->base;
}

static void read_attention(lstm_spec *spec, layer_reader *layers, const cJSON *section) {
    static const char *const RULES[] = {"additive", "hard", "dot", "general", "none", NULL};
    enum { ADDITIVE, HARD, DOT, GENERAL, NONE };
    int kind = read_choice(layers->reader, section, "attention", RULES);
    attention_rule *rule = &spec->attention;
    *rule = (attention_rule){.grid = spec->base.grid, .is_hard = kind == HARD};
    if (kind == ADDITIVE || kind == HARD)
        read_additive_rule(rule, layers, section, spec->hidden_width);
    else if (kind != NONE)
        read_dot_rule(rule, layers, spec->hidden_width, kind == GENERAL);
    if (kind != NONE)
        spec->gate = read_linear(layers, "gate", spec->hidden_width, spec->context_width);
    spec->query_stride = rule->has_query ? (int)linear_stride(&rule->query) : spec->hidden_width;
}

const decoder_spec *lstm_read(model_reader *reader, grid_layout grid, int vocabulary_size,
                              arena *arena) {
    const cJSON *section = member(reader->file->header, "decoder");
    lstm_spec *spec = arena_alloc(arena, 1, sizeof *spec);
    if (!spec)
        return NULL;
    spec->base = (decoder_spec){grid, vocabulary_size, .new_decoder = new_decoder};
    spec->cells = cell_count(grid.shape);
    spec->attends_first = cJSON_IsTrue(member(section, "attends_first"));
    spec->has_mix = !cJSON_IsTrue(member(section, "plain"));
    int hidden = spec->hidden_width = read_int(reader, section, "hidden_width", 1, MAX_WIDTH);
    int context = spec->context_width = grid.width;
    spec->embedding = read_half_table(reader, "embedding", vocabulary_size, &spec->embedding_width);
    int embedding = spec->embedding_width, joined = embedding + context + hidden;

    layer_reader layers = {reader, arena, .prefix = ""};
    spec->start = read_linear(&layers, "start", context, 2 * hidden);
    spec->lstm = read_linear(&layers, "lstm", joined, 4 * hidden);
    read_attention(spec, &layers, section);
    if (spec->has_mix)
        spec->mix = read_linear(&layers, "mix", joined, embedding);
    spec->output =
        read_linear(&layers, "output", spec->has_mix ? embedding : hidden, vocabulary_size);
    spec->extent = layers.extent;
    return &spec->base;
}
