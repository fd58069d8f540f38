/* Checks entries' captions against their stored vectors, so no picture is read again. */
#include "catalogue/store.h"
#include "catalogue/vectors.h"

#include <string.h>

/* The caption that an entry is shown with, or NULL if it has no vector. */
static char *caption_to_check(caption_index *index, int64_t id, float *vector) {
    if (!load_vector(index, id, vector))
        return NULL;
    db_rows *row = db_query(index->db, "SELECT own_caption, record FROM files WHERE id = ?",
                            WITH(db_integer(id)));
    if (!db_next(index->db, row))
        return NULL;
    cJSON *record = cJSON_Parse(row_text(row, 1));
    const char *caption = row_text(row, 0) ? row_text(row, 0) : json_text(record, "caption");
    char *copy = caption ? as_utf8(caption) : NULL;
    cJSON_Delete(record);
    return copy;
}

static bool check_entry(caption_index *index, int64_t id, caption_error *error) {
    SCOPED float *vector = must(calloc(index->width, sizeof *vector));
    db_begin(index->db, DB_READ);
    SCOPED char *caption = caption_to_check(index, id, vector);
    if (!db_finish(index->db, error))
        return false;
    if (!caption)
        return true;
    caption_verdict verdict;
    caption_context *context = index_context(index, error);
    if (!context || caption_check_vector(context, vector, caption, &verdict, error) != CAPTION_OK)
        return false;
    db_begin(index->db, DB_WRITE);
    SCOPED char *now = caption_to_check(index, id, vector); /* a person may have edited it since */
    if (now && strcmp(now, caption) == 0)
        db_run(index->db, "UPDATE files SET match = ?, mismatch = ? WHERE id = ?",
               WITH(db_real(verdict.match), db_text(verdict.doubt), db_integer(id)));
    return db_finish(index->db, error);
}

/* As the caller knows it; NULL if it lies outside the index's folders. */
static char *path_of(caption_index *index, int64_t id, caption_error *error) {
    db_begin(index->db, DB_READ);
    db_rows *row = db_query(index->db, "SELECT path FROM files WHERE id = ?", WITH(db_integer(id)));
    char *path = db_next(index->db, row) ? shown_path(index, row_text(row, 0)) : NULL;
    db_finish(index->db, error);
    return path;
}

static int64_t *list_unchecked(caption_index *index, size_t *count, caption_error *error) {
    int64_t *ids = NULL;
    size_t room = 0;
    db_begin(index->db, DB_READ);
    for (int i = 0; i < index->root_count; i++) {
        db_rows *rows = db_query(index->db,
                                 "SELECT id FROM files WHERE" UNDER_ROOT
                                 "AND is_video <= ?2 AND record NOT NULL AND match IS NULL",
                                 WITH(db_path(index->roots[i].key), db_integer(index->has_videos)));
        while (db_next(index->db, rows)) {
            ids = with_room(ids, *count, &room, sizeof *ids);
            ids[(*count)++] = row_integer(rows, 0);
        }
    }
    db_finish(index->db, error);
    return ids;
}

caption_status caption_index_check(caption_index *index, caption_index_listener *listener,
                                   void *data, caption_error *error) {
    caption_error failure = {0};
    size_t count = 0;
    SCOPED int64_t *ids = list_unchecked(index, &count, &failure);
    for (size_t i = 0; i < count && failure.status == CAPTION_OK; i++) {
        if (!check_entry(index, ids[i], &failure) || !listener)
            continue;
        SCOPED char *path = path_of(index, ids[i], &failure);
        if (!listener(&(caption_index_progress){i + 1, count, path ? path : "", NULL}, data))
            error_set(&failure, CAPTION_STOPPED, "the listener stopped it");
    }
    return pass_on(&failure, error);
}

static bool read_words_again(caption_index *index, int64_t id, caption_error *error) {
    SCOPED char *path = path_of(index, id, error);
    if (error->status != CAPTION_OK)
        return false;
    if (!path)
        return BAD_INPUT(error, "the index has no photo with that id");
    own_words words;
    listings *listings = listings_new();
    bool is_read = own_words_read(&words, path, listings, error);
    listings_free(listings);
    if (!is_read)
        return false;
    db_begin(index->db, DB_WRITE);
    store_own_words(index, id, &words, SIDECARS_UNKNOWN);
    own_words_free(&words);
    return db_finish(index->db, error);
}

caption_status caption_index_update(caption_index *index, int64_t id, caption_error *error) {
    caption_error failure = {0};
    if (read_words_again(index, id, &failure))
        check_entry(index, id, &failure);
    return pass_on(&failure, error);
}
