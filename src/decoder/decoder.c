#include "decoder/decoder.h"

#include "model/layers.h"

const decoder_spec *decoder_read(model_reader *reader, grid_layout grid, int vocabulary_size,
                                 arena *arena) {
    static const char *const KINDS[] = {"lstm", "transformer", NULL};
    int kind = read_choice(reader, member(reader->file->header, "decoder"), "kind", KINDS);
    require(reader, cell_count(grid.shape) <= MAX_CELLS, "the grid has over %d cells", MAX_CELLS);
    decoder_reader *const readers[] = {lstm_read, transformer_read};
    return readers[kind](reader, grid, vocabulary_size, arena);
}

void pool_grid(const kernels *kernels, grid_layout layout, const float *grid,
               const float *cell_bias, float *weights, float *pooled) {
    if (has_summary(layout) && !cell_bias) {
        grid_summary(layout, grid, pooled);
        return;
    }
    int cells = cell_count(layout.shape);
    for (int cell = 0; cell < cells; cell++)
        weights[cell] = cell_bias ? cell_bias[cell] : 0;
    kernels->softmax(weights, cells);
    weigh_cells(kernels, layout, grid, weights, pooled);
}

void weigh_cells(const kernels *kernels, grid_layout layout, const float *grid, float *weights,
                 float *sum) {
    kernels->mix_rows((matrix){weights, 0}, 1, grid, layout.shape.channels,
                      cell_count(layout.shape), layout.width, (matrix){sum, 0});
}
