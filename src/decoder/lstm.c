/* Show, Attend and Tell (Xu et al. 2015). The LSTM reads the previous word before it attends, so a
 * map belongs to the word that it produces; the context then feeds the next step. */
#include "decoder/additive_attention.h"
#include "decoder/decoder.h"
#include "model/layers.h"

#include <string.h>

typedef struct {
    decoder_spec base;
    int embedding_width, context_width, hidden_width;
    const uint16_t *embedding; /* [vocabulary][embedding_width] */
    linear start, lstm, gate, mix, output;
    additive_attention attention;
    linear_extent extent;
} lstm_spec;

typedef struct {
    const float *grid, *cell_bias;
    float *keys; /* [cells][attention width] */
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

static void begin(decoder *base, int row, const float *grid, const float *cell_bias) {
    lstm_decoder *self = (lstm_decoder *)base;
    const lstm_spec *spec = self->spec;
    const kernels *kernels = self->workspace.machine->kernels;
    self->photos[row].grid = grid;
    self->photos[row].cell_bias = cell_bias;
    self->photo_of_row[row] = row;
    additive_keys(&spec->attention, &self->workspace, grid, spec->base.grid.shape.channels,
                  self->photos[row].keys);

    state state = state_of(self, row);
    find_gist(kernels, spec->base.grid, grid, cell_bias, self->maps, state.context);
    linear_apply(&spec->start, &self->workspace, state.context, spec->context_width, 1,
                 self->gates);
    kernels->tanh(self->gates, 2 * spec->hidden_width);
    memcpy(state.hidden, self->gates, 2 * sizeof(float) * spec->hidden_width);
}

static void read_tokens(lstm_decoder *self, const int *tokens, int rows) {
    const lstm_spec *spec = self->spec;
    for (int row = 0; row < rows; row++) {
        const uint16_t *halves = spec->embedding + (size_t)tokens[row] * spec->embedding_width;
        float *embedding = state_of(self, row).embedding;
        for (int i = 0; i < spec->embedding_width; i++)
            embedding[i] = half_to_float(halves[i]);
    }
    linear_apply(&spec->lstm, &self->workspace, self->states, state_width(spec), rows, self->gates);
    for (int row = 0; row < rows; row++) {
        state state = state_of(self, row);
        self->workspace.machine->kernels->lstm(self->gates + row * linear_stride(&spec->lstm),
                                               state.cell, state.hidden, spec->hidden_width);
    }
}

static void attend_row(void *job, int row, int thread) {
    (void)thread;
    const lstm_decoder *self = job;
    const lstm_spec *spec = self->spec;
    const kernels *kernels = self->workspace.machine->kernels;
    const photo *photo = &self->photos[self->photo_of_row[row]];
    int cells = spec->attention.cells;
    float *map = self->maps + (size_t)row * cells, *context = state_of(self, row).context;
    additive_score(&spec->attention, kernels, photo->keys,
                   self->queries + row * linear_stride(&spec->attention.query), map);
    for (int cell = 0; photo->cell_bias && cell < cells; cell++)
        map[cell] += photo->cell_bias[cell];
    kernels->softmax(map, cells);
    mix_cells(kernels, spec->base.grid, photo->grid, map, context);
    kernels->gate(context, self->gates + row * linear_stride(&spec->gate), spec->context_width);
}

static void attend(lstm_decoder *self, int rows) {
    const lstm_spec *spec = self->spec;
    const float *hidden = state_of(self, 0).hidden;
    size_t stride = state_width(spec);
    linear_apply(&spec->attention.query, &self->workspace, hidden, stride, rows, self->queries);
    linear_apply(&spec->gate, &self->workspace, hidden, stride, rows, self->gates);
    pool_run(self->workspace.machine->pool, attend_row, self, rows);
}

static void predict(lstm_decoder *self, int rows) {
    const lstm_spec *spec = self->spec;
    size_t stride = linear_stride(&spec->mix);
    linear_apply(&spec->mix, &self->workspace, self->states, state_width(spec), rows, self->mixed);
    self->workspace.machine->kernels->tanh(self->mixed, rows * (int)stride);
    linear_apply(&spec->output, &self->workspace, self->mixed, stride, rows, self->logits);
}

static decoder_output step(decoder *base, const int *tokens, int rows) {
    lstm_decoder *self = (lstm_decoder *)base;
    read_tokens(self, tokens, rows);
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
    int cells = spec->attention.cells;
    *self = (lstm_decoder){
        .base = {begin, step, reorder},
        .spec = spec,
        .workspace = linear_workspace_new(machine, MAX(cells, DECODER_ROWS), spec->extent, arena),
        .states = new_rows(arena, DECODER_ROWS, state_width(spec)),
        .spare_states = new_rows(arena, DECODER_ROWS, state_width(spec)),
        .gates = new_rows(arena, DECODER_ROWS,
                          MAX(linear_stride(&spec->lstm), linear_stride(&spec->gate))),
        .queries = new_rows(arena, DECODER_ROWS, linear_stride(&spec->attention.query)),
        .maps = new_rows(arena, DECODER_ROWS, cells),
        .mixed = new_rows(arena, DECODER_ROWS, linear_stride(&spec->mix)),
        .logits = new_rows(arena, DECODER_ROWS, linear_stride(&spec->output)),
    };
    for (int i = 0; i < DECODER_PHOTOS; i++)
        self->photos[i].keys = new_rows(arena, cells, linear_stride(&spec->attention.key));
    return arena->failed ? NULL : &self->base;
}

const decoder_spec *lstm_read(model_reader *reader, grid_layout grid, int vocabulary_size,
                              arena *arena) {
    static const char *const RULES[] = {"additive", NULL};
    const cJSON *section = member(reader->file->header, "decoder");
    lstm_spec *spec = arena_alloc(arena, 1, sizeof *spec);
    if (!spec)
        return NULL;
    spec->base = (decoder_spec){grid, vocabulary_size, new_decoder};
    read_choice(reader, section, "attention", RULES);
    int width = read_int(reader, section, "attention_width", 1, MAX_WIDTH);
    int hidden = spec->hidden_width = read_int(reader, section, "hidden_width", 1, MAX_WIDTH);
    int context = spec->context_width = grid.width;
    spec->embedding = read_half_table(reader, "embedding", vocabulary_size, &spec->embedding_width);
    int embedding = spec->embedding_width, joined = embedding + context + hidden;
    spec->attention.cells = cell_count(grid.shape);

    layer_reader layers = {reader, arena, .prefix = ""};
    spec->start = read_linear(&layers, "start", context, 2 * hidden);
    spec->lstm = read_linear(&layers, "lstm", joined, 4 * hidden);
    spec->attention.key = read_linear(&layers, "key", context, width);
    spec->attention.query = read_linear(&layers, "query", hidden, width);
    spec->attention.score = read_vector(reader, "score", "weight", width);
    spec->gate = read_linear(&layers, "gate", hidden, context);
    spec->mix = read_linear(&layers, "mix", joined, embedding);
    spec->output = read_linear(&layers, "output", embedding, vocabulary_size);
    spec->extent = layers.extent;
    return &spec->base;
}
