/* A bidirectional LSTM, which turns a sentence into a grid of one row (Bahdanau et al. 2014). */
#ifndef TEXT_ENCODER_H
#define TEXT_ENCODER_H

#include "encoder/grid.h"
#include "model/layers.h"

enum { SOURCE_TOKENS = 128 };

typedef struct {
    grid_layout grid; /* SOURCE_TOKENS cells, of which a sentence fills the first */
    int embedding_width, hidden_width;
    const uint16_t *embedding;
    linear directions[2];
    linear_extent extent;
} text_encoder_spec;

typedef struct text_encoder text_encoder;

bool reads_text(const model_file *file);
/* NULL if the reader or the arena has failed. */
const text_encoder_spec *text_encoder_read(model_reader *reader, int vocabulary_size, arena *arena);
text_encoder *text_encoder_new(const text_encoder_spec *spec, const machine *machine, arena *arena);
void text_encoder_run(text_encoder *encoder, const int *tokens, int count, float *grid);

#endif
