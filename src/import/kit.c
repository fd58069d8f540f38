#include "import/kit.h"

#include "base/input.h"
#include "import/siglip.h"
#include "import/smolvlm.h"
#include "model/json_file.h"
#include "model/places.h"
#include "model/reader.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char text[17];
} checksum_text;

static checksum_text checksum_of(const kit *kit) {
    checksum_text digits;
    snprintf(digits.text, sizeof digits.text, "%016" PRIx64, kit->file.checksum);
    return digits;
}

static hub_file read_file_entry(model_reader *reader, const cJSON *source, const cJSON *entry) {
    hub_file file;
    file.repository = read_string(reader, member(source, "repository"), "repository");
    file.revision = read_string(reader, member(source, "revision"), "revision");
    file.name = read_string(reader, member(entry, "file"), "file");
    file.sha256 = read_string(reader, member(entry, "sha256"), "sha256");
    file.bytes = read_int(reader, entry, "bytes", 1, INT32_MAX);
    return file;
}

static int file_count(family family) {
    if (family == FAMILY_SIGLIP)
        return 1;
    return family == FAMILY_SIGLIP2 ? 2 : MOST_KIT_FILES;
}

bool kit_open(kit *kit, const char *path, caption_error *error) {
    static const char *const FAMILIES[] = {"siglip", "siglip2", "smolvlm", NULL};
    if (!model_file_open(&kit->file, path, error))
        return false;
    model_reader reader = {&kit->file, error, false};
    const cJSON *source = member(kit->file.header, "source");
    kit->family = (family)read_choice(&reader, source, "family", FAMILIES);
    kit->count = file_count(kit->family);
    const cJSON *entries[] = {source, member(source, "tokenizer"), member(source, "config")};
    for (int i = 0; i < kit->count; i++)
        kit->published[i] = read_file_entry(&reader, source, entries[i]);
    kit->licence = read_string(&reader, member(source, "licence"), "licence");
    return !reader.failed;
}

static cJSON *read_json(FILE *stream, size_t size, const char *name, caption_error *error) {
    cJSON *json = read_json_file(stream, size);
    if (!json)
        error_set(error, CAPTION_BAD_MODEL, "%s is not JSON in UTF-8, of at most 64 MiB", name);
    return json;
}

typedef struct {
    kit *kit;
    const cJSON *config;
    bool is_found;
} kit_search;

static void try_kit(const char *name, const char *path, void *argument) {
    (void)name;
    kit_search *search = argument;
    if (search->is_found)
        return;
    search->is_found =
        kit_open(search->kit, path, NULL) && smolvlm_kit_fits(&search->kit->file, search->config);
    if (!search->is_found) {
        model_file_close(&search->kit->file);
        *search->kit = (kit){0};
    }
}

bool kit_open_for(kit *kit, const char *folder, caption_error *error) {
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, "%s/config.json", folder);
    size_t size;
    FILE *stream = input_open(path, &size, CAPTION_BAD_MODEL, NULL);
    if (!stream)
        return FAIL(error, CAPTION_BAD_OPTION, "no model of that name can be pulled");
    cJSON *config = read_json(stream, size, "config.json", error);
    fclose(stream);
    if (!config)
        return false;
    kit_search search = {kit, config, false};
    list_installed(KIT_SUFFIX, try_kit, &search);
    cJSON_Delete(config);
    if (!search.is_found)
        return BAD_MODEL(error, "config.json is not that of SmolVLM 256M or 500M");
    return true;
}

bool kit_has_made(const kit *kit, const char *path) {
    model_file model = {0};
    const char *made_with = NULL;
    if (model_file_open(&model, path, NULL))
        made_with = cJSON_GetStringValue(member(model.header, "kit"));
    bool has_made = made_with && strcmp(made_with, checksum_of(kit).text) == 0;
    has_made &= !member(model.header, "fine_tune");
    if (has_made)
        has_made = model_file_check(&model, model.appendix, model.appendix_size, NULL);
    model_file_close(&model);
    return has_made;
}

static bool convert_family(const kit *kit, const safetensors *checkpoint, cJSON *const *documents,
                           model_writer *writer, caption_error *error) {
    if (kit->family == FAMILY_SMOLVLM)
        return smolvlm_convert(&kit->file, checkpoint, documents[KIT_CONFIG],
                               documents[KIT_TOKENIZER], writer, error);
    if (!siglip_convert(&kit->file, checkpoint, writer, error))
        return false;
    if (kit->family == FAMILY_SIGLIP)
        return true;
    return siglip_convert_text(&kit->file, checkpoint, documents[KIT_TOKENIZER], writer, error);
}

static bool convert_inputs(const kit *kit, const kit_inputs *inputs, const safetensors *checkpoint,
                           model_writer *writer, caption_error *error) {
    cJSON *documents[MOST_KIT_FILES] = {0};
    bool converted = true;
    for (int i = KIT_TOKENIZER; converted && i < kit->count; i++) {
        documents[i] =
            read_json(inputs->streams[i], inputs->sizes[i], kit->published[i].name, error);
        converted = documents[i] != NULL;
    }
    if (converted)
        converted = convert_family(kit, checkpoint, documents, writer, error);
    cJSON_Delete(documents[KIT_CONFIG]);
    cJSON_Delete(documents[KIT_TOKENIZER]);
    return converted;
}

bool kit_convert(const kit *kit, const kit_inputs *inputs, const char *name, model_writer *writer,
                 caption_error *error) {
    *writer = writer_new(&kit->file);
    writer->failed |= !cJSON_AddStringToObject(writer->header, "kit", checksum_of(kit).text);
    if (inputs->is_fine_tune)
        writer->failed |= !cJSON_AddTrueToObject(writer->header, "fine_tune");
    if (kit->family == FAMILY_SMOLVLM)
        writer->failed |= !cJSON_AddStringToObject(writer->header, "name", name);
    safetensors checkpoint;
    bool converted = safetensors_open(&checkpoint, inputs->streams[KIT_WEIGHTS],
                                      inputs->sizes[KIT_WEIGHTS], error);
    if (converted)
        converted = convert_inputs(kit, inputs, &checkpoint, writer, error);
    safetensors_close(&checkpoint);
    if (converted && writer->failed)
        return OUT_OF_MEMORY(error);
    return converted;
}

typedef struct {
    caption_offer_visitor *visit;
    void *data;
} offer_listing;

static void visit_kit(const char *name, const char *path, void *argument) {
    const offer_listing *listing = argument;
    kit kit = {0};
    if (kit_open(&kit, path, NULL)) {
        caption_offer offer = {name, kit.published[KIT_WEIGHTS].repository, kit.licence, 0};
        for (int i = 0; i < kit.count; i++)
            offer.download_bytes += kit.published[i].bytes;
        listing->visit(&offer, listing->data);
    }
    model_file_close(&kit.file);
}

void caption_list_offers(caption_offer_visitor *visit, void *data) {
    list_installed(KIT_SUFFIX, visit_kit, &(offer_listing){visit, data});
}
