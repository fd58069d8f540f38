/* All that search knows of a decoder. A row is one partial caption; rows may be of different
 * photos. */
#ifndef DECODER_H
#define DECODER_H

#include "decoder/memory.h"

enum { DECODER_PHOTOS = 8, DECODER_ROWS = CAPTION_MAX_BEAM, DECODER_STEPS = 128 };

/* Valid until the decoder's next step. Search may change the logits. */
typedef struct {
    float *logits; /* [rows][logit_stride] */
    size_t logit_stride;
    const float *maps; /* [rows][cells] */
} decoder_output;

typedef struct decoder decoder;
struct decoder {
    /* Starts row number `photo` on a grid. `cell_bias` is added to attention's scores, and may be
     * NULL. Both must last until the photo is done, as does what it retrieved from any memory. */
    const retrieval *(*begin)(decoder *decoder, int photo, const float *grid,
                              const float *cell_bias);
    /* All photos begin before the first of at most DECODER_STEPS steps. */
    decoder_output (*step)(decoder *decoder, const int *tokens, int rows);
    /* Row i continues from what was row parents[i]. */
    void (*reorder)(decoder *decoder, const int *parents, int rows);
};

/* The weights of a decoder, which begin with this. */
typedef struct decoder_spec decoder_spec;
struct decoder_spec {
    grid_layout grid;
    int vocabulary_size;
    const memory_spec *memory; /* or NULL */
    /* NULL when memory runs out. */
    decoder *(*new_decoder)(const decoder_spec *spec, const machine *machine, arena *arena);
};

/* Usable unless the reader or the arena has failed. */
typedef const decoder_spec *decoder_reader(model_reader *reader, grid_layout grid,
                                           int vocabulary_size, arena *arena);
decoder_reader decoder_read, lstm_read, transformer_read;

/* The photo in one vector: its summary, or else the mean of the cells that may be attended to.
 * `weights` is room for a value a cell. */
void pool_grid(const kernels *kernels, grid_layout layout, const float *grid,
               const float *cell_bias, float *weights, float *pooled);
void weigh_cells(const kernels *kernels, grid_layout layout, const float *grid, float *weights,
                 float *sum);

#endif
