/* trace MODEL TOKEN... < grid > floats: each step's logits and map, for comparing with PyTorch. */
#include "../check.h"
#include "decoder/decoder.h"
#include "encoder/encoder.h"
#include "platform/process.h"
#include "text/language.h"

int main(int count, char **words) {
    prepare_process(&count, &words);
    model_file file = {0};
    model_reader reader = {.file = &file};
    language language;
    arena arena = {0};
    CHECK(count > 2 && model_file_open(&file, words[1], NULL));
    const encoder_spec *encoder = encoder_read(&reader, &arena);
    CHECK(encoder && language_read(&language, &reader, "language", &arena));
    grid_shape shape = encoder->grid.shape;
    const decoder_spec *spec = decoder_read(&reader, encoder->grid, language.size, &arena);
    CHECK(!reader.failed);

    machine machine = {kernels_choose(NULL), NULL};
    decoder *decoder = spec->new_decoder(spec, &machine, &arena);
    float *grid = arena_alloc(&arena, grid_length(shape), sizeof *grid);
    CHECK(fread(grid, sizeof *grid, grid_length(shape), stdin) == grid_length(shape));
    decoder->begin(decoder, 0, grid, NULL);
    for (int i = 2; i < count; i++) {
        decoder_output output = decoder->step(decoder, &(int){(int)strtol(words[i], NULL, 10)}, 1);
        fwrite(output.logits, sizeof(float), language.size, stdout);
        fwrite(output.maps, sizeof(float), (size_t)shape.rows * shape.columns, stdout);
    }
    arena_free(&arena);
    model_file_close(&file);
    return 0;
}
