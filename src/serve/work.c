/* A served picture's way: read, describe, and then its record. */
#include "report/canvas.h"
#include "report/viewer.h"
#include "serve/job.h"

#include <openssl/evp.h>
#include <string.h>

enum { THUMBNAIL_LENGTH = 768 };

typedef struct {
    job *job;
    caption_image *image;
    caption_result *result;
    caption_error error;
} picture;

static bool is_wanted(picture *picture) {
    if (picture->job->is_cancelled)
        return FAIL(&picture->error, CAPTION_STOPPED, "the client has left");
    return true;
}

static void read_image(picture *picture) {
    const request *request = picture->job->request;
    int side = caption_options_input_side(picture->job->options);
    if (is_wanted(picture))
        picture->image =
            caption_image_decode(request->picture, request->picture_size, side, &picture->error);
}

static void describe(caption_context *context, picture *pictures, int count) {
    picture *ready[MOST_BATCHED];
    caption_job batch[MOST_BATCHED];
    int ready_count = 0;
    for (int i = 0; i < count; i++) {
        if (!pictures[i].image || !is_wanted(&pictures[i]))
            continue;
        ready[ready_count] = &pictures[i];
        batch[ready_count++] =
            (caption_job){pictures[i].image, .options = pictures[i].job->options};
    }
    caption_describe_batch(context, batch, ready_count);
    for (int i = 0; i < ready_count; i++) {
        ready[i]->result = batch[i].result;
        ready[i]->error = batch[i].error;
    }
}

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
    EVP_EncodeBlock((uint8_t *)stpcpy(url, START), bytes, (int)size);
    cJSON_AddStringToObject(((thumbnail_sink *)sink)->record, name, url);
    return true;
}

static bool add_view(cJSON *record, picture *picture, const record_style *style) {
    cJSON_AddItemToObject(record, "view", viewer_candidates(picture->result, style));
    caption_image *thumbnail = fit_image(picture->image, THUMBNAIL_LENGTH, &picture->error);
    if (!thumbnail)
        return false;
    thumbnail_sink to = {{add_data_url}, record};
    bool is_added = write_jpeg(&to.sink, "thumbnail", thumbnail, &picture->error);
    caption_image_free(thumbnail);
    return is_added;
}

/* A language model has no tags, so its telling words serve as a client's keywords. */
static void tag_with_words(cJSON *record, const caption_sentence *sentence) {
    cJSON *tags = cJSON_GetObjectItem(cJSON_GetObjectItem(record, RECORD_NOTES), "tags");
    const cJSON *words = json_member(record, "words"), *earlier;
    for (int i = 0; i < sentence->word_count; i++) {
        const caption_word *word = caption_sentence_word(sentence, i);
        bool is_new = word->is_keyword;
        cJSON_ArrayForEach(earlier, tags) {
            is_new &= strcmp(json_text(earlier, "tag"), word->text) != 0;
        }
        if (!is_new)
            continue;
        cJSON *tag = cJSON_CreateObject();
        json_add_text(tag, "tag", word->text);
        cJSON_AddNumberToObject(tag, "probability",
                                json_number(cJSON_GetArrayItem(words, i), "probability"));
        cJSON_AddItemToArray(tags, tag);
    }
}

static cJSON *record_of(picture *picture) {
    const request *request = picture->job->request;
    record_style style = request->record;
    style.model = caption_result_model(picture->result);
    cJSON *record = record_new("-", picture->result, &style);
    record_add_warning(record, caption_image_note(picture->image));
    if (request->schema && !caption_result_tag(picture->result, 0))
        tag_with_words(record, caption_result_sentence(picture->result, 0));
    if (!request->wants_view || add_view(record, picture, &style))
        return record;
    cJSON_Delete(record);
    return NULL;
}

static void finish(picture *picture) {
    cJSON *record = picture->result ? record_of(picture) : NULL;
    refusal failure;
    refuse_for(&failure, &picture->error);
    caption_result_free(picture->result);
    caption_image_free(picture->image);
    job_finish(picture->job, record, &failure);
}

void run_jobs(caption_context *context, job *const *jobs, int count) {
    picture pictures[MOST_BATCHED] = {0};
    for (int i = 0; i < count; i++) {
        pictures[i].job = jobs[i];
        read_image(&pictures[i]);
    }
    describe(context, pictures, count);
    for (int i = 0; i < count; i++)
        finish(&pictures[i]);
}
