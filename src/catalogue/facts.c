#include "catalogue/facts.h"

#include "base/input.h"
#include "platform/files.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BLOCK_BYTES = 1 << 18 };

int64_t stamp_of(const file_info *info) {
    const int64_t parts[] = {info->size, info->modified, info->modified_nanoseconds};
    return (int64_t)XXH3_64bits(parts, sizeof parts);
}

bool digest_of(const char *path, int64_t *digest, caption_error *error) {
    size_t left;
    FILE *file = input_open(path, &left, CAPTION_BAD_INPUT, error);
    if (!file)
        return false;
    SCOPED char *block = must(malloc(BLOCK_BYTES));
    uint64_t hash = left;
    while (left > 0) {
        size_t size = MIN(left, BLOCK_BYTES);
        if (!input_read(file, block, size, error))
            break;
        hash = XXH3_64bits_withSeed(block, size, hash);
        left -= size;
    }
    fclose(file);
    *digest = (int64_t)hash;
    return left == 0;
}

bool own_words_read(own_words *own, const char *path, listings *listings, caption_error *error) {
    photo_words words;
    bool is_read = photo_words_read(&words, &(photo_place){path, .listings = listings}, error);
    *own = (own_words){0};
    if (is_read && words.description && *words.description)
        own->caption = format("%s", words.description);
    if (is_read &&
        cJSON_GetArraySize(words.keywords) + cJSON_GetArraySize(words.removed_keywords)) {
        cJSON *lists = must(cJSON_CreateObject());
        cJSON_AddItemReferenceToObject(lists, "kept", words.keywords);
        cJSON_AddItemReferenceToObject(lists, "removed", words.removed_keywords);
        own->tags = must(cJSON_PrintUnformatted(lists));
        cJSON_Delete(lists);
    }
    photo_words_free(&words);
    return is_read;
}

void own_words_free(own_words *words) {
    free(words->caption);
    free(words->tags);
    *words = (own_words){0};
}

bool is_listed(const cJSON *list, const char *text) {
    const cJSON *item;
    cJSON_ArrayForEach(item, list) {
        if (cJSON_IsString(item) && text && strcmp(item->valuestring, text) == 0)
            return true;
    }
    return false;
}

cJSON *shown_tags(const char *own_tags, const cJSON *model_tags) {
    cJSON *lists = cJSON_Parse(own_tags), *shown = must(cJSON_CreateArray());
    const cJSON *kept = json_member(lists, "kept"), *tag;
    const cJSON *tags = cJSON_GetArraySize(kept) > 0 ? kept : model_tags;
    cJSON_ArrayForEach(tag, tags) {
        if (tags == kept || !is_listed(json_member(lists, "removed"), cJSON_GetStringValue(tag)))
            cJSON_AddItemToArray(shown, cJSON_Duplicate(tag, false));
    }
    cJSON_Delete(lists);
    return shown;
}
