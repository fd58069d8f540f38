/* SigLIP (Zhai et al. 2023), as `transformers` names its tensors. */
#include "import/siglip.h"

#include "encoder/encoder.h"
#include "import/converter.h"

/* The pool's one query is constant, so each head's score is a cell's product with one vector. The
 * keys' bias adds the same to every score, and drops out. */
static void fold_probes(const stack_shape *shape, const float *probe, float_layer queries,
                        float_layer keys, float *probes) {
    size_t width = shape->width, head_width = width / shape->heads;
    for (size_t output = 0; output < width; output++) {
        double query = queries.bias[output];
        for (size_t i = 0; i < width; i++)
            query += (double)queries.weights[output * width + i] * probe[i];
        float scaled = (float)query * score_scale(shape);
        for (size_t i = 0; i < width; i++)
            probes[output / head_width * width + i] += scaled * keys.weights[output * width + i];
    }
}

static void convert_pool(converter *self) {
    int width = self->shape.width;
    start_part(self, "head.", "pool.");
    float *probe = new_rows(&self->scratch, 1, width);
    float *probes = new_rows(&self->scratch, self->shape.heads, width);
    load_values(self, "probe", "", probe, width);
    float_layer qkv = load_layer(self, "attention.in_proj_", width, 3 * width);
    float_layer project = load_layer(self, "attention.out_proj.", width, width);
    smoothing standardised = {read_vector(&self->kit, "calibration.vit.cells", "shift", width),
                              read_vector(&self->kit, "calibration.vit.cells", "gain", width)};
    if (has_failed(self))
        return;
    smooth_inputs(some_outputs(qkv, width, 2 * width), standardised);
    fold_probes(&self->shape, probe, qkv, some_outputs(qkv, width, width), probes);
    writer_add_floats(self->writer, "pool.probes", "weight", probes, self->shape.heads, width);
    add_layer(self, "value", some_outputs(qkv, 2 * width, width));
    add_layer(self, "project", project);
    convert_mlp(self, "layernorm.");
}

bool siglip_convert(const model_file *kit, const safetensors *checkpoint, model_writer *writer,
                    caption_error *error) {
    converter self = {.kit = {kit, error, false},
                      .checkpoint = checkpoint,
                      .writer = writer,
                      .precision = INT8_BY_ROW,
                      .root = "vision_model."};
    const cJSON *section = member(kit->header, "encoder");
    self.shape = read_stack_shape(&self.kit, section);
    photo_format photo = read_photo_format(&self.kit);
    int patch = read_int(&self.kit, section, "patch", 1, LARGEST_PATCH);
    convert_vit(&self, patch, (photo.rows / patch) * (photo.columns / patch));
    if (!has_failed(&self))
        convert_pool(&self);
    bool converted = !has_failed(&self);
    arena_free(&self.scratch);
    return converted;
}
