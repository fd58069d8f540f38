#include "serve/job_record.h"

#include "base/strings.h"
#include "report/canvas.h"
#include "report/tags.h"
#include "report/things.h"
#include "report/viewer.h"

#include <openssl/evp.h>
#include <string.h>

enum { THUMBNAIL_LENGTH = 768 };

typedef struct {
    sink sink;
    cJSON *record;
} thumbnail_sink;

static bool add_data_url(sink *sink, const char *name, const void *bytes, size_t size,
                         caption_error *error) {
    static const char START[] = "data:image/jpeg;base64,";
    SCOPED char *url = malloc(sizeof START + (size + 2) / 3 * 4);
    if (!url)
        return OUT_OF_MEMORY(error);
    EVP_EncodeBlock((uint8_t *)put_text(url, START), bytes, (int)size);
    cJSON_AddStringToObject(((thumbnail_sink *)sink)->record, name, url);
    return true;
}

static bool add_thumbnail(cJSON *record, const caption_image *image, caption_error *error) {
    caption_image *thumbnail = fit_image(image, THUMBNAIL_LENGTH, error);
    if (!thumbnail)
        return false;
    thumbnail_sink to = {{add_data_url}, record};
    bool is_added = write_jpeg(&to.sink, "thumbnail", thumbnail, error);
    caption_image_free(thumbnail);
    return is_added;
}

/* A tag that is there already keeps the higher probability. */
static void add_tag(cJSON *record, const char *text, double probability) {
    cJSON *tags = cJSON_GetObjectItem(cJSON_GetObjectItem(record, RECORD_NOTES), "tags"), *tag;
    cJSON_ArrayForEach(tag, tags) {
        if (strcmp(json_text(tag, "tag"), text) != 0)
            continue;
        cJSON *earlier = cJSON_GetObjectItem(tag, "probability");
        cJSON_SetNumberHelper(earlier, MAX(earlier->valuedouble, probability));
        return;
    }
    tag = cJSON_CreateObject();
    json_add_text(tag, "tag", text);
    cJSON_AddNumberToObject(tag, "probability", probability);
    cJSON_AddItemToArray(tags, tag);
}

/* A language model has no tags, so the things that it names serve as a client's keywords. */
static void tag_with_things(cJSON *record, const caption_sentence *sentence) {
    SCOPED mention *mentions = must(calloc(sentence->word_count + 1, sizeof *mentions));
    int count = find_mentions(sentence, mentions);
    for (int i = 0; i < count; i++) {
        const mention *own = &mentions[i];
        if (own->original != i)
            continue;
        SCOPED char *name = format("%s", caption_sentence_word(sentence, own->first_word)->text);
        for (int word = own->first_word + 1; word < own->end_word; word++) {
            SCOPED char *so_far = name;
            name = format("%s %s", so_far, caption_sentence_word(sentence, word)->text);
        }
        const cJSON *head = cJSON_GetArrayItem(json_member(record, "words"), own->end_word - 1);
        add_tag(record, name, json_number(head, "probability"));
    }
    tags_set_least(record, 0);
}

cJSON *served_record(const request *request, const caption_result *result,
                     const caption_image *image, caption_error *error) {
    record_style style = request->record;
    style.model = caption_result_model(result);
    cJSON *record = record_new("-", result, &style);
    if (image)
        record_add_warning(record, caption_image_note(image));
    if (request->form && !caption_result_tag(result, 0))
        tag_with_things(record, caption_result_sentence(result, 0));
    if (!request->wants_view)
        return record;
    cJSON_AddItemToObject(record, "view", viewer_candidates(result, &style));
    if (add_thumbnail(record, image, error))
        return record;
    cJSON_Delete(record);
    return NULL;
}

void join_records(cJSON *record, cJSON *other) {
    SCOPED char *both = format("%s\n%s", json_text(record, "caption"), json_text(other, "caption"));
    cJSON_ReplaceItemInObject(record, "caption", cJSON_CreateString(both));
    const cJSON *tag;
    cJSON_ArrayForEach(tag, tags_noted(other)) {
        add_tag(record, json_text(tag, "tag"), json_number(tag, "probability"));
    }
    cJSON_Delete(other);
}
