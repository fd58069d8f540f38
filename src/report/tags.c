#include "report/tags.h"

enum { MOST_SHOWN = 10 };

void tags_set_least(cJSON *record, double probability) {
    cJSON *notes = cJSON_GetObjectItemCaseSensitive(record, RECORD_NOTES);
    cJSON_DeleteItemFromObjectCaseSensitive(notes, "min_tag");
    if (notes)
        cJSON_AddNumberToObject(notes, "min_tag", probability);
}

static double least_shown(const cJSON *record) {
    const cJSON *least = json_member(json_member(record, RECORD_NOTES), "min_tag");
    return cJSON_IsNumber(least) ? least->valuedouble : LIKELY_TAG;
}

const cJSON *tags_noted(const cJSON *record) {
    return json_member(json_member(record, RECORD_NOTES), "tags");
}

cJSON *tags_shown(const cJSON *record) {
    cJSON *shown = cJSON_CreateArray();
    const cJSON *tag;
    cJSON_ArrayForEach(tag, tags_noted(record)) {
        if (cJSON_GetArraySize(shown) < MOST_SHOWN &&
            json_number(tag, "probability") >= least_shown(record))
            cJSON_AddItemToArray(shown, cJSON_Duplicate(tag, true));
    }
    return shown;
}

char *tags_joined(const cJSON *record) {
    cJSON *shown = tags_shown(record), *tag;
    char *text = format("%s", "");
    cJSON_ArrayForEach(tag, shown) {
        SCOPED char *so_far = text;
        text = format("%s%s%s", so_far, *so_far ? ", " : "", json_text(tag, "tag"));
    }
    cJSON_Delete(shown);
    return text;
}

cJSON *tags_as_keywords(const cJSON *record) {
    if (!tags_noted(record))
        return cJSON_Duplicate(json_member(json_member(record, RECORD_NOTES), "keywords"), true);
    cJSON *shown = tags_shown(record), *keywords = cJSON_CreateArray(), *tag;
    cJSON_ArrayForEach(tag, shown) {
        cJSON_AddItemToArray(keywords, cJSON_CreateString(json_text(tag, "tag")));
    }
    cJSON_Delete(shown);
    return keywords;
}
