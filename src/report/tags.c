#include "report/tags.h"

enum { MOST_SHOWN = 10 };
static const double RELEASED_LEAST = 0.05;

void tags_set_least(cJSON *record, double probability) {
    cJSON *notes = cJSON_GetObjectItemCaseSensitive(record, RECORD_NOTES);
    cJSON_DeleteItemFromObjectCaseSensitive(notes, "min_tag");
    if (notes)
        cJSON_AddNumberToObject(notes, "min_tag", probability);
}

static double least_shown(const cJSON *record, double usual) {
    const cJSON *least = json_member(json_member(record, RECORD_NOTES), "min_tag");
    return cJSON_IsNumber(least) ? least->valuedouble : usual;
}

const cJSON *tags_noted(const cJSON *record) {
    return json_member(json_member(record, RECORD_NOTES), "tags");
}

static cJSON *tags_from(const cJSON *record, double least) {
    cJSON *shown = cJSON_CreateArray();
    const cJSON *tag;
    cJSON_ArrayForEach(tag, tags_noted(record)) {
        if (cJSON_GetArraySize(shown) < MOST_SHOWN && json_number(tag, "probability") >= least)
            cJSON_AddItemToArray(shown, cJSON_Duplicate(tag, true));
    }
    return shown;
}

cJSON *tags_shown(const cJSON *record) {
    return tags_from(record, least_shown(record, LIKELY_TAG));
}

static char *joined_from(const cJSON *record, double least) {
    cJSON *shown = tags_from(record, least), *tag;
    char *text = format("%s", "");
    cJSON_ArrayForEach(tag, shown) {
        SCOPED char *so_far = text;
        text = format("%s%s%s", so_far, *so_far ? ", " : "", json_text(tag, "tag"));
    }
    cJSON_Delete(shown);
    return text;
}

char *tags_joined(const cJSON *record) {
    return joined_from(record, least_shown(record, LIKELY_TAG));
}

char *tags_joined_then(const cJSON *record) {
    return joined_from(record, least_shown(record, RELEASED_LEAST));
}

char *tags_joined_as_released(const cJSON *record) {
    return joined_from(record, RELEASED_LEAST);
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
