#include "encoder/text_encoder.h"

#include <string.h>

struct text_encoder {
    const text_encoder_spec *spec;
    linear_workspace workspace;
    float *state; /* [embedding | hidden | cell] */
    float *gates;
};

bool reads_text(const model_file *file) {
    const char *kind = cJSON_GetStringValue(member(member(file->header, "encoder"), "kind"));
    return kind && strcmp(kind, "bilstm") == 0;
}

const text_encoder_spec *text_encoder_read(model_reader *reader, int vocabulary_size,
                                           arena *arena) {
    text_encoder_spec *spec = arena_alloc(arena, 1, sizeof *spec);
    if (!spec)
        return NULL;
    const cJSON *section = member(reader->file->header, "encoder");
    int hidden = spec->hidden_width = read_int(reader, section, "hidden_width", 1, MAX_WIDTH);
    spec->grid = (grid_layout){{1, SOURCE_TOKENS, 2 * hidden}, 2 * hidden};
    spec->embedding =
        read_half_table(reader, "source.embedding", vocabulary_size, &spec->embedding_width);
    layer_reader layers = {reader, arena, .prefix = "source."};
    int inputs = spec->embedding_width + hidden;
    spec->directions[0] = read_linear(&layers, "forward", inputs, 4 * hidden);
    spec->directions[1] = read_linear(&layers, "backward", inputs, 4 * hidden);
    spec->extent = layers.extent;
    return reader->failed || arena->failed ? NULL : spec;
}

text_encoder *text_encoder_new(const text_encoder_spec *spec, const machine *machine,
                               arena *arena) {
    text_encoder *self = arena_alloc(arena, 1, sizeof *self);
    if (self)
        *self = (text_encoder){spec, linear_workspace_new(machine, 1, spec->extent, arena),
                               new_rows(arena, 1, spec->embedding_width + 2 * spec->hidden_width),
                               new_rows(arena, 1, linear_stride(&spec->directions[0]))};
    return self;
}

void text_encoder_run(text_encoder *self, const int *tokens, int count, float *grid) {
    const text_encoder_spec *spec = self->spec;
    size_t width = spec->hidden_width;
    float *hidden = self->state + spec->embedding_width, *cell = hidden + width;
    memset(grid, 0, grid_length(spec->grid.shape) * sizeof *grid);
    for (size_t backward = 0; backward < 2; backward++) {
        memset(hidden, 0, 2 * width * sizeof *hidden);
        for (int step = 0; step < count; step++) {
            size_t at = backward ? count - 1 - step : step;
            read_embedding(spec->embedding, tokens[at], spec->embedding_width, self->state);
            const linear *lstm = &spec->directions[backward];
            linear_apply(lstm, &self->workspace, self->state, lstm->inputs, 1, self->gates);
            self->workspace.machine->kernels->lstm(self->gates, cell, hidden, spec->hidden_width);
            memcpy(grid + (2 * at + backward) * width, hidden, width * sizeof *hidden);
        }
    }
}
