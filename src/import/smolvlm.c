/* SmolVLM (Marafioti et al. 2025), as `transformers` names the tensors of Idefics3. */
#include "import/smolvlm.h"

#include "encoder/encoder.h"
#include "import/converter.h"
#include "import/tokenizer.h"

#include <string.h>

/* Where `transformers` would take its default, a configuration may leave a size out. */
typedef struct {
    const char *ours, *theirs;
    double usual;
} size_name;

static const size_name VISION_SIZES[] = {{"blocks", "num_hidden_layers", 12},
                                         {"width", "hidden_size", 1152},
                                         {"heads", "num_attention_heads", 16},
                                         {"hidden_width", "intermediate_size", 3072},
                                         {"epsilon", "layer_norm_eps", 1e-6},
                                         {"patch", "patch_size", 32},
                                         {0}};
static const size_name TEXT_SIZES[] = {{"blocks", "num_hidden_layers", 32},
                                       {"width", "hidden_size", 4096},
                                       {"heads", "num_attention_heads", 32},
                                       {"kv_heads", "num_key_value_heads", 32},
                                       {"hidden_width", "intermediate_size", 11008},
                                       {"epsilon", "rms_norm_eps", 1e-6},
                                       {"vocabulary_size", "vocab_size", 32000},
                                       {"positions", "max_position_embeddings", 2048},
                                       {0}};

static double number_or(const cJSON *section, const char *key, double usual) {
    const cJSON *item = member(section, key);
    return cJSON_IsNumber(item) ? item->valuedouble : usual;
}

static void put_number(converter *self, cJSON *section, const char *key, double number) {
    self->writer->failed |= !cJSON_AddNumberToObject(section, key, number);
}

/* The kit has each section, with what does not depend on a size. */
static cJSON *section_of(converter *self, const char *name) {
    return cJSON_GetObjectItemCaseSensitive(self->writer->header, name);
}

static cJSON *copy_sizes(converter *self, const cJSON *theirs, const size_name *names,
                         const char *name) {
    cJSON *section = section_of(self, name);
    for (; names->ours; names++)
        put_number(self, section, names->ours, number_or(theirs, names->theirs, names->usual));
    return section;
}

bool smolvlm_kit_fits(const model_file *kit, const cJSON *config) {
    const cJSON *wanted = member(member(kit->header, "readout"), "fits"), *size;
    cJSON_ArrayForEach(size, member(wanted, "text_config")) {
        if (!size->string ||
            number_or(member(config, "text_config"), size->string, 0) != size->valuedouble)
            return false;
    }
    double patch_width = number_or(member(config, "vision_config"), "hidden_size", 0);
    return wanted && patch_width == number_or(wanted, "patch_width", -1);
}

static void convert_vision(converter *self, const cJSON *config) {
    const cJSON *vision = member(config, "vision_config");
    const cJSON *section = copy_sizes(self, vision, VISION_SIZES, "encoder");
    int side = read_int(&self->kit, vision, "image_size", 1, 2048);
    int patch = read_int(&self->kit, section, "patch", 1, LARGEST_PATCH);
    put_number(self, section_of(self, "image"), "width", side);
    put_number(self, section_of(self, "image"), "height", side);
    require(&self->kit, side >= patch && (side / patch) * (side / patch) <= MAX_CELLS,
            "the picture must hold 1 to %d patches", MAX_CELLS);
    self->shape = read_stack_shape(&self->kit, section);
    self->root = "model.vision_model.";
    convert_vit(self, patch, (side / patch) * (side / patch));
}

static float_layer load_weights(converter *self, const char *name, float_layer layer) {
    load_values(self, name, ".weight", layer.weights, (size_t)layer.outputs * layer.inputs);
    return layer;
}

static void copy_layer(converter *self, const char *theirs, const char *ours, int inputs,
                       int outputs) {
    add_layer(self, ours, load_weights(self, theirs, new_layer(self, inputs, outputs)));
}

static void copy_norm(converter *self, const char *theirs, const char *ours) {
    float_layer norm = load_weights(self, theirs, new_layer(self, 1, self->shape.width));
    norm.bias = NULL;
    add_norm(self, ours, norm);
}

static void convert_block(converter *self, int index, int kv_width) {
    char theirs[48], ours[32];
    snprintf(theirs, sizeof theirs, "model.text_model.layers.%d.", index);
    snprintf(ours, sizeof ours, "blocks.%d.", index);
    start_part(self, theirs, ours);
    int width = self->shape.width, hidden_width = self->shape.hidden_width;
    float_layer qkv = new_layer(self, width, width + 2 * kv_width);
    float_layer gate_up = new_layer(self, width, 2 * hidden_width);
    if (has_failed(self))
        return;
    scale_outputs(load_weights(self, "self_attn.q_proj", some_outputs(qkv, 0, width)),
                  score_scale(&self->shape));
    load_weights(self, "self_attn.k_proj", some_outputs(qkv, width, kv_width));
    load_weights(self, "self_attn.v_proj", some_outputs(qkv, width + kv_width, kv_width));
    load_weights(self, "mlp.gate_proj", some_outputs(gate_up, 0, hidden_width));
    load_weights(self, "mlp.up_proj", some_outputs(gate_up, hidden_width, hidden_width));
    copy_norm(self, "input_layernorm", "attention_norm");
    add_layer(self, "qkv", qkv);
    copy_layer(self, "self_attn.o_proj", "project", width, width);
    copy_norm(self, "post_attention_layernorm", "mlp_norm");
    add_layer(self, "gate_up", gate_up);
    copy_layer(self, "mlp.down_proj", "down", hidden_width, width);
}

/* Returns the size of the vocabulary. */
static int convert_text(converter *self, const cJSON *config) {
    const cJSON *text = member(config, "text_config");
    int patch_width = self->shape.width;
    cJSON *section = copy_sizes(self, text, TEXT_SIZES, "decoder");
    double rope_base = number_or(member(text, "rope_parameters"), "rope_theta", 10000);
    put_number(self, section, "rope_base", number_or(text, "rope_theta", rope_base));
    put_number(self, section, "shuffle", number_or(config, "scale_factor", 2));
    self->shape = read_stack_shape(&self->kit, section);
    int width = self->shape.width, shuffle = read_int(&self->kit, section, "shuffle", 1, 8);
    int kv_heads = read_int(&self->kit, section, "kv_heads", 1, self->shape.heads);
    int size = read_int(&self->kit, section, "vocabulary_size", 4, MAX_OUTPUTS - 1);
    bool is_tied = !member(self->checkpoint->header, "lm_head.weight");
    const char *embedding = "model.text_model.embed_tokens";
    self->root = "";
    start_part(self, "", "");
    copy_layer(self, "model.connector.modality_projection.proj", "connector",
               shuffle * shuffle * patch_width, width);
    copy_layer(self, embedding, "embedding", width, size);
    start_part(self, "", "");
    copy_layer(self, is_tied ? embedding : "lm_head", "output", width, size);
    copy_norm(self, "model.text_model.norm", "last_norm");
    for (int index = 0; index < self->shape.blocks && !has_failed(self); index++)
        convert_block(self, index, kv_heads * (width / self->shape.heads));
    return size;
}

static void add_controls(converter *self, const cJSON *tokenizer) {
    static const char *const CONTROLS[][2] = {{"start", "<|im_start|>"},
                                              {"end", "<end_of_utterance>"},
                                              {"around_image", "<fake_token_around_image>"},
                                              {"whole_image", "<global-img>"},
                                              {"first_tile", "<row_1_col_1>"}};
    cJSON *controls = cJSON_AddObjectToObject(self->writer->header, "controls");
    for (int i = 0; i < COUNT_OF(CONTROLS); i++) {
        int token = find_control_token(tokenizer, CONTROLS[i][1]);
        require(&self->kit, token >= 0, "tokenizer.json lacks %s", CONTROLS[i][1]);
        put_number(self, controls, CONTROLS[i][0], token);
    }
}

bool smolvlm_convert(const model_file *kit, const safetensors *checkpoint, const cJSON *config,
                     const cJSON *tokenizer, model_writer *writer, caption_error *error) {
    if (!smolvlm_kit_fits(kit, config))
        return BAD_MODEL(error, "config.json is not that of a SmolVLM of this size");
    bool keeps_float = cJSON_IsTrue(member(kit->header, "keep_float"));
    converter self = {{kit, error, false},
                      checkpoint,
                      writer,
                      .precision = keeps_float ? KEEP_FLOAT : INT7_BY_GROUP};
    add_controls(&self, tokenizer);
    convert_vision(&self, config);
    int size = convert_text(&self, config);
    bool failed = has_failed(&self);
    arena_free(&self.scratch);
    if (failed)
        return false;
    return convert_tokenizer(tokenizer, size, writer, error);
}
