#include "model/supplement.h"

#include "base/input.h"
#include "model/json_file.h"
#include "model/places.h"
#include "model/reader.h"
#include "platform/names.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#define SUPPLEMENT_SUFFIX ".probes.json"

static FILE *open_supplement(const char *name, const char *model_path, size_t *size) {
    char path[LONGEST_PATH];
    int folder_length = (int)(path_name(model_path) - model_path);
    snprintf(path, sizeof path, "%.*s%s" SUPPLEMENT_SUFFIX, folder_length, model_path, name);
    FILE *stream = input_open(path, size, CAPTION_BAD_MODEL, NULL);
    if (!stream && find_installed(name, SUPPLEMENT_SUFFIX, path))
        stream = input_open(path, size, CAPTION_BAD_MODEL, NULL);
    return stream;
}

/* Anyone may give a model this name, so the supplement also states the checksum of the kit that the
 * model was pulled with. That stays the same when the converter changes. A model with no kit is
 * known by its own checksum. */
static bool is_for(const cJSON *supplement, const model_file *file) {
    char own[17];
    snprintf(own, sizeof own, "%016" PRIx64, file->checksum);
    const char *kit = cJSON_GetStringValue(member(file->header, "kit"));
    const char *stated = cJSON_GetStringValue(member(supplement, "for"));
    return stated && strcmp(stated, kit ? kit : own) == 0 && !member(file->header, "fine_tune");
}

/* The header's own members stay as they are. */
static bool add_members(cJSON *header, const cJSON *supplement, caption_error *error) {
    const cJSON *item;
    cJSON_ArrayForEach(item, supplement) {
        if (member(header, item->string))
            continue;
        cJSON *copy = cJSON_Duplicate(item, true);
        if (!cJSON_AddItemToObject(header, item->string, copy)) {
            cJSON_Delete(copy);
            return OUT_OF_MEMORY(error);
        }
    }
    return true;
}

bool add_supplement(model_file *file, const char *model_path, caption_error *error) {
    const char *name = cJSON_GetStringValue(member(file->header, "name"));
    if (!name || strpbrk(name, "/\\"))
        return true;
    size_t size;
    FILE *stream = open_supplement(name, model_path, &size);
    if (!stream)
        return true;
    cJSON *supplement = read_json_file(stream, size);
    fclose(stream);
    bool is_sound = true;
    if (!cJSON_IsObject(supplement))
        is_sound = BAD_MODEL(error, "%.100s" SUPPLEMENT_SUFFIX " is not a JSON object", name);
    else if (is_for(supplement, file))
        is_sound = add_members(file->header, supplement, error);
    cJSON_Delete(supplement);
    return is_sound;
}
