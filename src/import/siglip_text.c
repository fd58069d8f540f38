/* SigLIP 2's text tower (Tschannen et al. 2025), as `transformers` names its tensors. */
#include "encoder/text_tower.h"
#include "import/converter.h"
#include "import/siglip.h"
#include "import/tokenizer.h"

#include <math.h>

enum { WORDS_AT_ONCE = 256 };

/* In float they would take 786 MB, so they pass through a few at a time. */
static void convert_words(converter *self, int words) {
    size_t width = self->shape.width;
    start_part(self, "embeddings.token_embedding.weight", "");
    float *values = new_rows(&self->scratch, WORDS_AT_ONCE, width);
    float *scales = new_rows(&self->scratch, 1, words);
    uint8_t *table = writer_add_table(self->writer, "text.words", words, (int)width);
    for (size_t first = 0; first < (size_t)words; first += WORDS_AT_ONCE) {
        size_t count = MIN(WORDS_AT_ONCE, words - first);
        if (!table || has_failed(self))
            return;
        self->kit.failed =
            !safetensors_read_part(self->checkpoint, self->theirs, words * width, first * width,
                                   values, count * width, self->kit.error);
        for (size_t row = 0; row < count && !self->kit.failed; row++)
            scales[first + row] =
                round_to_bytes(values + row * width, (int)width, table + (first + row) * width);
    }
    writer_add_floats(self->writer, "text.words", "scale", scales, words, 0);
}

static void convert_ends(converter *self, int length) {
    int width = self->shape.width;
    start_part(self, "", "text.");
    float *positions = new_rows(&self->scratch, length, width);
    load_values(self, "embeddings.position_embedding.", "weight", positions,
                (size_t)length * width);
    float_layer last_norm = load_layer(self, "final_layer_norm.", 1, width);
    float_layer head = load_layer(self, "head.", width, width);
    smoothing normalised = load_smoothing(self, "head");
    if (has_failed(self))
        return;
    smooth_outputs(last_norm, normalised);
    smooth_inputs(head, normalised);
    writer_add_floats(self->writer, "text.positions", "weight", positions, length, width);
    add_norm(self, "last_norm", last_norm);
    add_layer(self, "head", head);
}

static void convert_logit(converter *self) {
    float log_scale = 0, bias = 0;
    self->root = "";
    start_part(self, "logit_", "");
    load_values(self, "scale", "", &log_scale, 1);
    load_values(self, "bias", "", &bias, 1);
    float scale = (float)exp((double)log_scale); /* C libraries agree after this rounding */
    writer_add_floats(self->writer, "text.logit", "scale", &scale, 1, 0);
    writer_add_floats(self->writer, "text.logit", "bias", &bias, 1, 0);
}

bool siglip_convert_text(const model_file *kit, const safetensors *checkpoint,
                         const cJSON *tokenizer, model_writer *writer, caption_error *error) {
    converter self = {.kit = {kit, error, false},
                      .checkpoint = checkpoint,
                      .writer = writer,
                      .precision = INT8_BY_ROW,
                      .root = "text_model."};
    text_tower_sizes sizes = read_text_tower_sizes(&self.kit);
    if (self.kit.failed)
        return false;
    self.shape = sizes.shape;
    writer->is_in_appendix = true;
    if (!convert_gemma_tokenizer(tokenizer, sizes.words, writer, error))
        return false;
    convert_ends(&self, sizes.positions);
    convert_blocks(&self, "text.");
    convert_words(&self, sizes.words);
    convert_logit(&self);
    bool converted = !has_failed(&self);
    arena_free(&self.scratch);
    return converted;
}
