/* SigLIP (Zhai et al. 2023), as `transformers` names its tensors. */
#include "import/siglip.h"

#include "encoder/encoder.h"
#include "import/quantise.h"
#include "model/layers.h"

#include <math.h>
#include <string.h>

typedef struct {
    model_reader kit; /* also holds the first fault */
    const safetensors *checkpoint;
    model_writer *writer;
    stack_shape shape;
    arena scratch;             /* the floats of the part in hand */
    char theirs[48], ours[48]; /* the prefixes of that part's names */
} converter;

typedef struct {
    char text[LONGEST_TENSOR_NAME];
} tensor_name;

static tensor_name joined(const char *prefix, const char *name, const char *suffix) {
    tensor_name whole;
    snprintf(whole.text, sizeof whole.text, "%s%s%s", prefix, name, suffix);
    return whole;
}

static bool has_failed(converter *self) {
    if (self->scratch.failed && !self->kit.failed)
        self->kit.failed = !OUT_OF_MEMORY(self->kit.error);
    return self->kit.failed;
}

static void start_part(converter *self, const char *theirs, const char *ours) {
    arena_free(&self->scratch);
    self->scratch = (arena){0};
    snprintf(self->theirs, sizeof self->theirs, "vision_model.%s", theirs);
    snprintf(self->ours, sizeof self->ours, "%s", ours);
}

static void read_values(converter *self, const char *name, const char *suffix, float *values,
                        size_t count) {
    if (!has_failed(self))
        self->kit.failed =
            !safetensors_read(self->checkpoint, joined(self->theirs, name, suffix).text, values,
                              count, self->kit.error);
}

static float_layer new_layer(converter *self, int inputs, int outputs) {
    return (float_layer){outputs, inputs, new_rows(&self->scratch, outputs, inputs),
                         new_rows(&self->scratch, 1, outputs)};
}

/* `name` ends where "weight" and "bias" start. */
static void read_into(converter *self, const char *name, float_layer layer) {
    read_values(self, name, "weight", layer.weights, (size_t)layer.outputs * layer.inputs);
    read_values(self, name, "bias", layer.bias, layer.outputs);
}

static float_layer load(converter *self, const char *name, int inputs, int outputs) {
    float_layer layer = new_layer(self, inputs, outputs);
    read_into(self, name, layer);
    return layer;
}

static smoothing load_smoothing(converter *self, const char *layer) {
    tensor_name name = joined("calibration.", self->ours, layer);
    smoothing found = {read_vector(&self->kit, name.text, "shift", self->shape.width),
                       read_vector(&self->kit, name.text, "gain", self->shape.width)};
    return found;
}

static void add_layer(converter *self, const char *name, float_layer layer) {
    add_int8_layer(self->writer, joined(self->ours, name, "").text, layer);
}

static void add_norm(converter *self, const char *name, float_layer norm) {
    tensor_name whole = joined(self->ours, name, "");
    writer_add_floats(self->writer, whole.text, "weight", norm.weights, norm.outputs, 0);
    writer_add_floats(self->writer, whole.text, "bias", norm.bias, norm.outputs, 0);
}

static float score_scale(const stack_shape *shape) {
    return sqrtf((float)shape->heads / (float)shape->width);
}

static void convert_ends(converter *self, int patch, int cells) {
    int width = self->shape.width, pixels = patch * patch;
    start_part(self, "", "vit.");
    float_layer planar = load(self, "embeddings.patch_embedding.", 3 * pixels, width);
    float_layer embed = new_layer(self, 3 * pixels, width);
    float *positions = new_rows(&self->scratch, cells, width);
    read_values(self, "embeddings.position_embedding.", "weight", positions, (size_t)cells * width);
    float_layer last_norm = load(self, "post_layernorm.", 1, width);
    smoothing standardised = load_smoothing(self, "cells");
    if (has_failed(self))
        return;

    /* Their patch has a plane for each colour; ours has a pixel's colours together. */
    embed.bias = planar.bias;
    for (size_t row = 0; row < (size_t)width * embed.inputs; row += embed.inputs)
        for (int i = 0; i < embed.inputs; i++)
            embed.weights[row + i] = planar.weights[row + (size_t)(i % 3 * pixels + i / 3)];
    smooth_outputs(last_norm, standardised);
    add_layer(self, "embed", embed);
    writer_add_floats(self->writer, "vit.positions", "weight", positions, cells, width);
    add_norm(self, "last_norm", last_norm);
}

static void convert_mlp(converter *self, const char *norm_name) {
    int width = self->shape.width, hidden_width = self->shape.hidden_width;
    float_layer norm = load(self, norm_name, 1, width);
    float_layer widen = load(self, "mlp.fc1.", width, hidden_width);
    float_layer narrow = load(self, "mlp.fc2.", hidden_width, width);
    smoothing normalised = load_smoothing(self, "widen");
    if (has_failed(self))
        return;
    smooth_outputs(norm, normalised);
    smooth_inputs(widen, normalised);
    add_norm(self, "mlp_norm", norm);
    add_layer(self, "widen", widen);
    add_layer(self, "narrow", narrow);
}

static void convert_block(converter *self, int index) {
    char theirs[32], ours[32];
    snprintf(theirs, sizeof theirs, "encoder.layers.%d.", index);
    snprintf(ours, sizeof ours, "vit.blocks.%d.", index);
    start_part(self, theirs, ours);
    int width = self->shape.width;
    float_layer norm = load(self, "layer_norm1.", 1, width);
    float_layer qkv = new_layer(self, width, 3 * width);
    float_layer project = load(self, "self_attn.out_proj.", width, width);
    smoothing normalised = load_smoothing(self, "qkv"), mixed = load_smoothing(self, "project");
    if (has_failed(self))
        return;
    float_layer queries = some_outputs(qkv, 0, width), values = some_outputs(qkv, 2 * width, width);
    read_into(self, "self_attn.q_proj.", queries);
    read_into(self, "self_attn.k_proj.", some_outputs(qkv, width, width));
    read_into(self, "self_attn.v_proj.", values);

    scale_outputs(queries, score_scale(&self->shape));
    smooth_outputs(norm, normalised);
    smooth_inputs(qkv, normalised);
    /* Attention's weights sum to one, so a shift of the values passes through it. */
    smooth_outputs(values, mixed);
    smooth_inputs(project, mixed);
    add_norm(self, "attention_norm", norm);
    add_layer(self, "qkv", qkv);
    add_layer(self, "project", project);
    convert_mlp(self, "layer_norm2.");
}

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
    read_values(self, "probe", "", probe, width);
    float_layer qkv = load(self, "attention.in_proj_", width, 3 * width);
    float_layer project = load(self, "attention.out_proj.", width, width);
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
    converter self = {.kit = {kit, error, false}, .checkpoint = checkpoint, .writer = writer};
    const cJSON *section = member(kit->header, "encoder");
    self.shape = read_stack_shape(&self.kit, section);
    photo_format photo = read_photo_format(&self.kit);
    int patch = read_int(&self.kit, section, "patch", 1, LARGEST_PATCH);
    if (!has_failed(&self))
        convert_ends(&self, patch, (photo.rows / patch) * (photo.columns / patch));
    for (int index = 0; index < self.shape.blocks && !has_failed(&self); index++)
        convert_block(&self, index);
    if (!has_failed(&self))
        convert_pool(&self);
    bool converted = !has_failed(&self);
    arena_free(&self.scratch);
    return converted;
}
