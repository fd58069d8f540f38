#include "pipeline/model.h"

#include "model/places.h"
#include "model/supplement.h"
#include "pipeline/grid_owner.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Known beforehand, so that "auto" need not open a large file for a photo that never gets there. */
enum { LANGUAGE_MODEL_SIDE = 512 };

/* NULL if the reader or the arena has failed. */
static const grid_layout *read_encoder(caption_model *model, model_reader *reader) {
    if (!reads_text(&model->file)) {
        model->encoder = encoder_read(reader, &model->arena);
        return model->encoder ? &model->encoder->grid : NULL;
    }
    if (!language_read(&model->source, reader, "source_language", &model->arena))
        return NULL;
    model->text_encoder = text_encoder_read(reader, model->source.size, &model->arena);
    return model->text_encoder ? &model->text_encoder->grid : NULL;
}

static void read_parts(caption_model *model, model_reader *reader) {
    model->name = read_string(reader, member(model->file.header, "name"), "name");
    const grid_layout *layout = read_encoder(model, reader);
    if (!layout)
        return;
    model->grid = layout->shape;
    if (model->encoder && !member(model->file.header, "decoder"))
        return;
    if (model->encoder)
        model->probes = kind_probes_read(reader, *layout, &model->arena);
    if (model->encoder && is_language_model(&model->file)) {
        model->chat = chat_read(reader, *layout, &model->arena);
        return;
    }
    if (!language_read(&model->language, reader, "language", &model->arena))
        return;
    model->decoder = decoder_read(reader, *layout, model->language.size, &model->arena);
    if (reader->failed || model->arena.failed || !has_text_tower(&model->file))
        return;
    require(reader, model->decoder->memory, "a text tower needs a memory of names");
    model->match = match_rules_read(reader);
    model->text_tower = text_tower_new(&model->file);
    model->arena.failed |= !model->text_tower;
}

static bool read_file(void *data, const char *path, caption_error *error) {
    caption_model *model = data;
    if (!add_supplement(&model->file, path, error))
        return false;
    char *kept_path = arena_alloc(&model->arena, strlen(path) + 1, 1);
    if (!kept_path)
        return OUT_OF_MEMORY(error);
    model->path = memcpy(kept_path, path, strlen(path) + 1);
    model->checksum = model->file.checksum;
    model_reader reader = {&model->file, error, false};
    read_parts(model, &reader);
    if (model->arena.failed)
        return OUT_OF_MEMORY(error);
    return !reader.failed;
}

static bool load_file(caption_model *model, const char *path, caption_error *error) {
    return model_file_open_with(&model->file, path, read_file, model, error);
}

static bool load_pair(caption_model *model, const char *name, caption_error *error) {
    model_pair *pair = arena_alloc(&model->arena, 1, sizeof *pair);
    char path[LONGEST_PATH];
    if (!pair)
        return OUT_OF_MEMORY(error);
    if (!find_pair(name, pair, error) || !model_find(pair->language_model, path, error))
        return false;
    uint64_t second = model_file_stated_checksum(path);
    if (!model_find(pair->quick, path, error) || !load_file(model, path, error))
        return false;
    if (!model->decoder || !model->encoder)
        return BAD_MODEL(error, "%s is no quick captioner", pair->quick);
    model->language_model = pair->language_model;
    model->checksum ^= second;
    return true;
}

static bool load(caption_model *model, const char *name_or_path, caption_error *error) {
    const char *name = name_or_path ? name_or_path : caption_default_model();
    model->is_named = name_or_path && !names_a_pair(name);
    model->others = arena_alloc(&model->arena, 1, sizeof(other_model *));
    if (names_a_pair(name))
        return load_pair(model, name, error);
    char path[LONGEST_PATH];
    if (!model_locate(name_or_path, path, error))
        return false;
    return load_file(model, path, error);
}

caption_model *caption_model_open(const char *name_or_path, caption_error *error) {
    caption_model *model = calloc(1, sizeof *model);
    if (!model) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    if (!load(model, name_or_path, error)) {
        caption_model_free(model);
        return NULL;
    }
    return model;
}

void caption_model_free(caption_model *model) {
    if (!model)
        return;
    if (model->others)
        free_other_models(*model->others);
    text_tower_free(model->text_tower);
    arena_free(&model->arena);
    model_file_close(&model->file);
    free(model);
}

static int encoder_side(const caption_model *model) {
    if (!model->encoder)
        return 0;
    return MAX(model->encoder->photo.rows, model->encoder->photo.columns);
}

int caption_model_input_side(const caption_model *model) {
    int side = encoder_side(model);
    return model->language_model ? MAX(side, LANGUAGE_MODEL_SIDE) : side;
}

bool model_reads_photos(const caption_model *model, caption_error *error) {
    if (!model->encoder)
        return BAD_MODEL(error, "the model translates text, and cannot caption");
    return true;
}

bool model_can_caption(const caption_model *model, caption_error *error) {
    if (!model_reads_photos(model, error))
        return false;
    if (!model->decoder && !model->chat)
        return BAD_MODEL(error, "the model has no decoder: it can only make grids");
    return true;
}

caption_options options_of(const caption_model *model) {
    caption_options options = default_options(&model->language, model->grid);
    options.is_for_language_model = model->chat != NULL;
    options.may_hand_on = model->language_model != NULL;
    options.input_side = caption_model_input_side(model);
    options.quick_side = encoder_side(model);
    return options;
}

caption_options *caption_options_new(const caption_model *model, caption_error *error) {
    if (!model_can_caption(model, error))
        return NULL;
    caption_options *options = malloc(sizeof *options);
    if (!options) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    *options = options_of(model);
    return options;
}
