#include "catalogue/store.h"

#include "catalogue/terms.h"
#include "catalogue/vectors.h"
#include "image/taken.h"
#include "platform/files.h"
#include "report/paths.h"

#include <errno.h>
#include <string.h>

enum { DAYS_KEPT = 30, SECONDS_A_DAY = 24 * 60 * 60 };

static void append(char **text, const char *more) {
    SCOPED char *before = *text;
    *text = format("%s %s", before ? before : "", more ? more : "");
}

/* The words that a file is shown with. A model's are guesses, even in a sidecar. */
static void gather_words(const char *key, const cJSON *record, const char *own_caption,
                         const char *own_tags, char **exact, char **guessed) {
    SCOPED char *folder = path_folder(key);
    SCOPED char *name = path_stem(path_name(key));
    append(exact, name);
    append(exact, json_text(record, "text"));
    append(guessed, path_name(folder));

    const char *caption = json_text(record, "caption");
    bool is_edited = own_caption && strcmp(own_caption, caption) != 0;
    append(is_edited ? exact : guessed, is_edited ? own_caption : caption);
    const cJSON *item, *model_tags = json_member(record, "tags");
    cJSON *tags = shown_tags(own_tags, model_tags);
    cJSON_ArrayForEach(item, tags) {
        const char *tag = cJSON_GetStringValue(item);
        append(is_listed(model_tags, tag) ? guessed : exact, tag);
    }
    cJSON_Delete(tags);
    cJSON_ArrayForEach(item, json_member(record, "scenes")) {
        append(guessed, json_text(item, "caption"));
    }
}

static void index_words(database *db, int64_t id) {
    db_run(db, "DELETE FROM words WHERE rowid = ?", WITH(db_integer(id)));
    db_rows *row =
        db_query(db, "SELECT path, record, own_caption, own_tags FROM files WHERE id = ?",
                 WITH(db_integer(id)));
    if (!db_next(db, row))
        return;
    cJSON *record = cJSON_Parse(row_text(row, 1));
    if (json_text(record, "caption")) {
        SCOPED char *exact = NULL;
        SCOPED char *guessed = NULL;
        gather_words(row_text(row, 0), record, row_text(row, 2), row_text(row, 3), &exact,
                     &guessed);
        SCOPED char *exact_terms = terms_of(exact);
        SCOPED char *guessed_terms = terms_of(guessed);
        db_run(db, "INSERT INTO words(rowid, exact, guessed) VALUES(?, ?, ?)",
               WITH(db_integer(id), db_text(exact_terms), db_text(guessed_terms)));
    }
    cJSON_Delete(record);
}

void store_own_words(caption_index *index, int64_t id, const own_words *words, int64_t sidecars) {
    db_run(
        index->db,
        "UPDATE files SET own_caption = ?2, own_tags = ?3, sidecars = ?4,"
        " match = CASE WHEN own_caption IS ?2 THEN match END WHERE id = ?1",
        WITH(db_integer(id), db_text(words->caption), db_text(words->tags), db_integer(sidecars)));
    index_words(index->db, id);
}

static int64_t id_at(database *db, const char *key) {
    return db_number(db, "SELECT id FROM files WHERE path = ?", WITH(db_path(key)));
}

/* A file that does not say when it was taken goes by when it was last changed. */
static void settle(caption_index *index, int64_t id, const file_state *file) {
    database *db = index->db;
    db_rows *row = db_query(db, "SELECT record FROM files WHERE id = ?", WITH(db_integer(id)));
    cJSON *record = db_next(db, row) ? cJSON_Parse(row_text(row, 0)) : NULL;
    const char *stated = json_text(record, "taken");
    int64_t taken = stated ? read_date(stated, NULL) : date_at(file->modified);
    cJSON_Delete(record);
    db_run(db, "UPDATE files SET stamp = ?2, is_video = ?3, taken = ?4, gone = NULL WHERE id = ?1",
           WITH(db_integer(id), db_integer(file->stamp), db_integer(file->is_video),
                db_integer(taken)));
    db_run(db, "UPDATE vectors SET taken = ? WHERE path = ?",
           WITH(db_integer(taken), db_path(file->key)));
    store_own_words(index, id, &file->words, file->sidecars);
}

/* The row for the file's key, with this record and no vectors. */
static int64_t put_row(database *db, const file_state *file, const char *record,
                       const char *languages) {
    if (!id_at(db, file->key))
        db_run(db, "INSERT INTO files(path) VALUES(?)", WITH(db_path(file->key)));
    db_run(db,
           "UPDATE files SET digest = ?, record = ?, languages = ?, match = NULL WHERE path = ?",
           WITH(db_integer(file->digest), db_text(record), db_text(languages), db_path(file->key)));
    db_run(db, "DELETE FROM vectors WHERE path = ?", WITH(db_path(file->key)));
    return id_at(db, file->key);
}

void store_add(caption_index *index, const file_state *file, const sighting *sighting) {
    SCOPED char *record = must(cJSON_PrintUnformatted(sighting->record));
    SCOPED int8_t *bytes = must(malloc(index->width));
    int64_t id = put_row(index->db, file, record, index->languages);
    for (int i = 0; i < sighting->count; i++) {
        float step =
            vector_as_bytes(sighting->vectors + (size_t)i * index->width, index->width, bytes);
        db_run(index->db, "INSERT INTO vectors VALUES(?, ?, ?, 0, ?, ?, ?)",
               WITH(db_path(file->key), db_integer(i), db_integer(id),
                    db_real(sighting->moments[i]), db_real(step), db_bytes(bytes, index->width)));
    }
    settle(index, id, file);
}

void store_failure(caption_index *index, const file_state *file) {
    settle(index, put_row(index->db, file, NULL, index->languages), file);
}

static void move_row(database *db, int64_t id, const char *key) {
    db_run(db, "UPDATE vectors SET path = ?2 WHERE path = (SELECT path FROM files WHERE id = ?1)",
           WITH(db_integer(id), db_path(key)));
    db_run(db, "UPDATE files SET path = ?2 WHERE id = ?1", WITH(db_integer(id), db_path(key)));
}

void store_retire(caption_index *index, int64_t id) {
    SCOPED char *key = format("gone %lld", (long long)id);
    move_row(index->db, id, key);
    db_run(index->db, "UPDATE files SET gone = ? WHERE id = ?",
           WITH(db_integer(time(NULL)), db_integer(id)));
    db_run(index->db, "DELETE FROM words WHERE rowid = ?", WITH(db_integer(id)));
}

static int64_t copy_row(database *db, int64_t original, const char *key) {
    db_run(db,
           "INSERT INTO files(path, digest, record, languages)"
           " SELECT ?2, digest, record, languages FROM files WHERE id = ?1",
           WITH(db_integer(original), db_path(key)));
    int64_t id = id_at(db, key);
    db_run(db,
           "INSERT INTO vectors SELECT ?2, scene, ?3, taken, moment, step, bytes FROM vectors"
           " WHERE path = (SELECT path FROM files WHERE id = ?1)",
           WITH(db_integer(original), db_path(key), db_integer(id)));
    return id;
}

/* Of the rows that could serve for the file: its own, or one that is gone, or any. */
static int64_t find_twin(caption_index *index, const file_state *file, bool *is_free) {
    db_rows *row =
        db_query(index->db,
                 "SELECT id, path, path = ?2 OR gone NOT NULL FROM files"
                 " WHERE digest = ?1 AND record NOT NULL AND (?3 IS NULL OR languages = ?3)"
                 " ORDER BY path = ?2 DESC, gone DESC, id LIMIT 1",
                 WITH(db_integer(file->digest), db_path(file->key), db_text(index->languages)));
    if (!db_next(index->db, row))
        return 0;
    bool is_missing = !file_exists(row_text(row, 1)) && errno == ENOENT;
    *is_free = row_integer(row, 2) || is_missing;
    return row_integer(row, 0);
}

bool store_recognise(caption_index *index, const file_state *file) {
    bool is_free = false;
    int64_t id = find_twin(index, file, &is_free);
    if (!id)
        return false;
    int64_t in_the_way = id_at(index->db, file->key);
    if (in_the_way && in_the_way != id)
        store_retire(index, in_the_way);
    if (is_free)
        move_row(index->db, id, file->key);
    else
        id = copy_row(index->db, id, file->key);
    settle(index, id, file);
    return true;
}

bool store_forget_old(caption_index *index, caption_error *error) {
    database *db = index->db;
    db_value since = db_integer(time(NULL) - (int64_t)DAYS_KEPT * SECONDS_A_DAY);
    db_begin(db, DB_READ);
    bool has_old = db_number(db, "SELECT id FROM files WHERE gone < ?", &since) != 0;
    if (!db_finish(db, error))
        return false;
    if (!has_old)
        return true;
    db_begin(db, DB_WRITE);
    db_run(db, "DELETE FROM vectors WHERE path IN (SELECT path FROM files WHERE gone < ?)", &since);
    db_run(db, "DELETE FROM files WHERE gone < ?", &since);
    return db_finish(db, error);
}
