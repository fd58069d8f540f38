/* The calls that change nothing: the list of photos, searches, pictures and maps. */
#include "serve/library_state.h"

#include "report/canvas.h"
#include "report/viewer.h"

#include <inttypes.h>
#include <string.h>

enum {
    SMALL_SIDE = 448,
    LARGE_SIDE = 1280,
    NEAREST = 60, /* photos that are shown whether they match well or not */
};

static const char *parameter_text(const incoming *incoming, const char *name) {
    for (int i = 0; i < incoming->query_count; i++)
        if (strcmp(incoming->query[i].name, name) == 0 && *incoming->query[i].value)
            return incoming->query[i].value;
    return NULL;
}

static caption_entries *find(library *library, const caption_query *query, refusal *refusal) {
    caption_error error;
    pthread_mutex_lock(&library->index_lock);
    caption_entries *found = caption_index_find(library->index, query, &error);
    pthread_mutex_unlock(&library->index_lock);
    if (!found)
        refuse_for(refusal, &error);
    return found;
}

bool library_photos(library *library, const incoming *incoming, buffer *body, refusal *refusal) {
    (void)incoming;
    caption_entries *all = find(library, &(caption_query){0}, refusal);
    if (!all)
        return false;
    listings *listings = listings_within(library->folder);
    const char *separator = "";
    const caption_entry *entry;
    buffer_put(body, "[");
    for (size_t i = 0; (entry = caption_entries_at(all, i)); i++) {
        if (!library_holds(library, entry->path))
            continue;
        buffer_put(body, separator);
        send_line(body, library_record(library, entry, listings));
        separator = ",";
    }
    buffer_put(body, "]");
    listings_free(listings);
    caption_entries_free(all);
    return true;
}

static bool read_query(library *library, const incoming *incoming, caption_query *query,
                       refusal *refusal) {
    *query = (caption_query){.text = parameter_text(incoming, "q")};
    if (query->text)
        return true;
    caption_entries *example = library_entry(library, parameter_text(incoming, "like"), refusal);
    if (!example)
        return false;
    query->like_id = caption_entries_at(example, 0)->id;
    caption_entries_free(example);
    return true;
}

/* The best first. The first `good` of them match well. */
static cJSON *ranking(const library *library, const caption_entries *found) {
    cJSON *answer = cJSON_CreateObject(), *ids = cJSON_AddArrayToObject(answer, "ids");
    const caption_entry *entry;
    int good = 0;
    for (size_t i = 0; (entry = caption_entries_at(found, i)); i++) {
        if (!library_holds(library, entry->path))
            continue;
        SCOPED char *id = format("%" PRId64, entry->id);
        cJSON_AddItemToArray(ids, cJSON_CreateString(id));
        good += entry->score >= CAPTION_GOOD_SCORE;
    }
    cJSON_AddNumberToObject(answer, "good", good);
    return answer;
}

/* All that match well, and at least the nearest few. */
bool library_search(library *library, const incoming *incoming, buffer *body, refusal *refusal) {
    caption_query query;
    if (!read_query(library, incoming, &query, refusal))
        return false;
    query.limit = NEAREST;
    caption_entries *found = find(library, &query, refusal);
    const caption_entry *last = found ? caption_entries_at(found, NEAREST - 1) : NULL;
    if (last && last->score >= CAPTION_GOOD_SCORE) {
        caption_entries_free(found);
        query.limit = 0;
        query.min_score = CAPTION_GOOD_SCORE;
        found = find(library, &query, refusal);
    }
    if (!found)
        return false;
    send_line(body, ranking(library, found));
    caption_entries_free(found);
    return true;
}

static void add_decoders(library *library, int count) {
    pthread_mutex_lock(&library->decoding_lock);
    while (library->free_decoders + count < 0)
        pthread_cond_wait(&library->decoding_ended, &library->decoding_lock);
    library->free_decoders += count;
    pthread_cond_signal(&library->decoding_ended);
    pthread_mutex_unlock(&library->decoding_lock);
}

/* The request's photo, with its longer side at most `side`. */
static caption_image *open_photo(library *library, const incoming *incoming, int side,
                                 refusal *refusal) {
    caption_entries *found = library_entry(library, parameter_text(incoming, "id"), refusal);
    if (!found)
        return NULL;
    caption_error error;
    add_decoders(library, -1);
    caption_image *image = caption_entry_image(caption_entries_at(found, 0), side * 3 / 4, &error);
    if (image && MAX(caption_image_width(image), caption_image_height(image)) > side) {
        caption_image *whole = image;
        image = fit_image(whole, side, &error);
        caption_image_free(whole);
    }
    add_decoders(library, 1);
    caption_entries_free(found);
    if (!image)
        refuse_for(refusal, &error);
    return image;
}

typedef struct {
    sink base;
    buffer *body;
} buffer_sink;

static bool write_to_buffer(sink *sink, const char *name, const void *bytes, size_t size,
                            caption_error *error) {
    (void)name, (void)error;
    buffer_add(((buffer_sink *)sink)->body, bytes, size);
    return true;
}

/* Always a JPEG of ours, so that a browser shows every format, and runs no script of an SVG's. */
bool library_picture(library *library, const incoming *incoming, buffer *body, refusal *refusal) {
    const char *size = parameter_text(incoming, "size");
    int side = size && strcmp(size, "large") == 0 ? LARGE_SIDE : SMALL_SIDE;
    caption_image *image = open_photo(library, incoming, side, refusal);
    if (!image)
        return false;
    caption_error error;
    buffer_sink sink = {{write_to_buffer}, body};
    bool is_written = write_jpeg(&sink.base, "", image, &error);
    caption_image_free(image);
    if (!is_written)
        return refuse_for(refusal, &error);
    return true;
}

bool library_map(library *library, const incoming *incoming, buffer *body, refusal *refusal) {
    const char *text = parameter_text(incoming, "q");
    if (!text)
        return refuse(refusal, 400, "give the words to look for as q");
    caption_image *image = open_photo(library, incoming, LARGE_SIDE, refusal);
    if (!image)
        return false;
    caption_error error;
    pthread_mutex_lock(&library->context_lock);
    caption_result *result = caption_locate(library->context, image, text, &error);
    pthread_mutex_unlock(&library->context_lock);
    caption_image_free(image);
    if (!result)
        return refuse_for(refusal, &error);
    const caption_sentence *sentence = caption_result_sentence(result, 0);
    cJSON *map = cJSON_CreateObject();
    cJSON_AddNumberToObject(map, "rows", sentence->rows);
    cJSON_AddNumberToObject(map, "columns", sentence->columns);
    viewer_add_levels(map, caption_sentence_word(sentence, 0)->attention,
                      sentence->rows * sentence->columns);
    send_line(body, map);
    caption_result_free(result);
    return true;
}
