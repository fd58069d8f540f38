/* Which photos are the library's, and what the page is told of each. */
#include "platform/files.h"
#include "serve/library_state.h"

#include "catalogue/facts.h"
#include "report/paths.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

bool library_holds(const library *library, const char *path) {
    return path_lies_in(path, library->folder);
}

const char *library_name(const library *library, const char *path) {
    const char *rest = path + strlen(library->folder);
    return rest + strspn(rest, "/");
}

caption_entries *library_entry(library *library, const char *id, refusal *refusal) {
    bool is_number = id && strlen(id) < 19 && strspn(id, "0123456789") == strlen(id);
    caption_error error;
    pthread_mutex_lock(&library->index_lock);
    caption_entries *found =
        caption_index_get(library->index, is_number ? strtoll(id, NULL, 10) : 0, &error);
    pthread_mutex_unlock(&library->index_lock);
    if (!found) {
        refuse_for(refusal, &error);
        return NULL;
    }
    const caption_entry *entry = caption_entries_at(found, 0);
    if (entry && library_holds(library, entry->path))
        return found;
    caption_entries_free(found);
    refuse(refusal, 404, "the library has no such photo");
    return NULL;
}

/* The model's tags stand in until the photo has keywords. */
static cJSON *keywords_of(const caption_entry *entry, const photo_words *words) {
    if (cJSON_GetArraySize(words->keywords) > 0)
        return cJSON_Duplicate(words->keywords, true);
    cJSON *tags = cJSON_CreateArray();
    for (const char *const *tag = entry->model_tags; *tag; tag++)
        if (!is_listed(words->removed_keywords, *tag))
            cJSON_AddItemToArray(tags, cJSON_CreateString(*tag));
    return tags;
}

/* It changes with the file, so a browser may keep a picture for as long as its stamp stays. */
static void add_stamp(cJSON *record, const char *path) {
    file_info info = {0};
    inspect_file(path, &info);
    SCOPED char *state =
        format("%s %lld %lld", path, (long long)info.size, (long long)info.modified);
    SCOPED char *stamp = format("%" PRIx64, path_hash(state));
    json_add_text(record, "stamp", stamp);
}

/* Sidecars are read afresh, since the index lags behind what other programs write. */
cJSON *library_record(const library *library, const caption_entry *entry, listings *listings) {
    cJSON *record = cJSON_CreateObject();
    SCOPED char *id = format("%" PRId64, entry->id);
    json_add_text(record, "id", id);
    json_add_text(record, "file", library_name(library, entry->path));
    add_stamp(record, entry->path);

    photo_place place = {.photo = entry->path, .listings = listings};
    photo_words words;
    caption_error error;
    if (!photo_words_read(&words, &place, &error))
        json_add_text(record, "problem", error.message);
    const char *caption = words.description ? words.description : entry->model_caption;
    json_add_text(record, "caption", caption);
    cJSON_AddItemToObject(record, "keywords", keywords_of(entry, &words));
    if (words.is_from_text || words.has_xmp)
        json_add_text(record, "sidecar", words.is_from_text ? "text" : "xmp");
    cJSON_AddBoolToObject(record, "is_persons", words.is_persons && !words.is_from_text);

    bool is_checked = strcmp(caption, entry->caption) == 0;
    if (is_checked && entry->match >= 0)
        cJSON_AddNumberToObject(record, "match", round(entry->match * 1e4) / 1e4);
    if (is_checked && entry->doubt)
        json_add_text(record, "doubt", entry->doubt);
    photo_words_free(&words);
    return record;
}
