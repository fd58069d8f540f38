#include "catalogue/sighting.h"

#include "image/taken.h"
#include "report/tags.h"

#include <string.h>

char *date_text(int64_t date) {
    int day = (int)(date / 1000000 % 100000000), time = (int)(date % 1000000);
    return format("%04d-%02d-%02dT%02d:%02d:%02d", day / 10000, day / 100 % 100, day % 100,
                  time / 10000, time / 100 % 100, time % 100);
}

static cJSON *essence_of(const cJSON *record, int64_t taken) {
    static const char *const KEPT[] = {"caption", "doubt", "text", "scenes"};
    cJSON *essence = must(cJSON_CreateObject());
    for (int i = 0; i < COUNT_OF(KEPT); i++)
        if (json_member(record, KEPT[i]))
            cJSON_AddItemToObject(essence, KEPT[i],
                                  cJSON_Duplicate(json_member(record, KEPT[i]), true));
    const char *doubt = json_text(record, "doubt");
    if (doubt && strcmp(doubt, "mismatch") == 0) /* it belongs to a caption, which may change */
        cJSON_DeleteItemFromObjectCaseSensitive(essence, "doubt");
    cJSON_AddItemToObject(essence, "tags", tags_as_keywords(record));
    SCOPED char *date = date_text(taken);
    if (taken)
        json_add_text(essence, "taken", date);
    return essence;
}

static void add_vector(sighting *sighting, const caption_result *result, double moment, int width) {
    float *vector = sighting->vectors + (size_t)sighting->count * width;
    memcpy(vector, caption_result_vector(result), width * sizeof *vector);
    sighting->moments[sighting->count++] = moment;
}

sighting sighting_new(const char *path, const cJSON *record, const caption_result *result,
                      const described_video *video, int width) {
    sighting seen = {.record = essence_of(record, video ? video->taken : date_taken(path))};
    seen.vectors = must(calloc(video ? video->count : 1, width * sizeof *seen.vectors));
    add_vector(&seen, result, video ? video->scenes[video->main].moment : -1, width);
    for (int i = 0; video && i < video->count; i++)
        if (i != video->main)
            add_vector(&seen, video->scenes[i].result, video->scenes[i].moment, width);
    return seen;
}

void sighting_free(sighting *sighting) {
    cJSON_Delete(sighting->record);
    free(sighting->vectors);
}
