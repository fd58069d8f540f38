#include "import/kit.h"

#include "import/siglip.h"
#include "model/places.h"
#include "model/reader.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    char text[17];
} checksum_text;

static checksum_text checksum_of(const kit *kit) {
    checksum_text digits;
    snprintf(digits.text, sizeof digits.text, "%016" PRIx64, kit->file.checksum);
    return digits;
}

bool kit_open(kit *kit, const char *path, caption_error *error) {
    static const char *const FAMILIES[] = {"siglip", NULL};
    if (!model_file_open(&kit->file, path, error))
        return false;
    model_reader reader = {&kit->file, error, false};
    const cJSON *source = member(kit->file.header, "source");
    read_choice(&reader, source, "family", FAMILIES);
    kit->weights.repository = read_string(&reader, member(source, "repository"), "repository");
    kit->weights.revision = read_string(&reader, member(source, "revision"), "revision");
    kit->weights.name = read_string(&reader, member(source, "file"), "file");
    kit->weights.bytes = read_int(&reader, source, "bytes", 1, INT32_MAX);
    kit->sha256 = read_string(&reader, member(source, "sha256"), "sha256");
    kit->licence = read_string(&reader, member(source, "licence"), "licence");
    return !reader.failed;
}

bool kit_has_made(const kit *kit, const char *path) {
    model_file model = {0};
    const char *maker = NULL;
    if (model_file_open(&model, path, NULL))
        maker = cJSON_GetStringValue(member(model.header, "kit"));
    bool has_made = maker && strcmp(maker, checksum_of(kit).text) == 0;
    model_file_close(&model);
    return has_made;
}

bool kit_convert(const kit *kit, FILE *weights, model_writer *writer, caption_error *error) {
    *writer = writer_new(&kit->file);
    writer->failed |= !cJSON_AddStringToObject(writer->header, "kit", checksum_of(kit).text);
    safetensors checkpoint;
    bool converted = safetensors_open(&checkpoint, weights, kit->weights.bytes, error);
    if (converted)
        converted = siglip_convert(&kit->file, &checkpoint, writer, error);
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
        caption_offer offer = {name, kit.weights.repository, kit.licence, kit.weights.bytes};
        listing->visit(&offer, listing->data);
    }
    model_file_close(&kit.file);
}

void caption_list_offers(caption_offer_visitor *visit, void *data) {
    list_installed(KIT_SUFFIX, visit_kit, &(offer_listing){visit, data});
}
