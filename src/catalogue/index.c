#include "catalogue/index.h"

#include "platform/files.h"
#include "platform/folders.h"
#include "report/files.h"
#include "report/paths.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum { APPLICATION_ID = 1667330153 /* "capi" */, INDEX_VERSION = 1 };

/* Vectors lie in the order of their paths, so a search reads only those of its own folders. */
static const char SCHEMA[] =
    "CREATE TABLE model(name TEXT NOT NULL, checksum INTEGER NOT NULL);"
    "CREATE TABLE files(id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE,"
    "  stamp INTEGER, sidecars INTEGER, digest INTEGER, is_video INTEGER, languages TEXT,"
    "  gone INTEGER, taken INTEGER, record TEXT, own_caption TEXT, own_tags TEXT,"
    "  match REAL, mismatch TEXT);"
    "CREATE INDEX by_digest ON files(digest);"
    "CREATE INDEX by_gone ON files(gone) WHERE gone IS NOT NULL;"
    "CREATE TABLE vectors(path BLOB, scene INTEGER, file INTEGER, taken INTEGER, moment REAL,"
    "  step REAL, bytes BLOB, PRIMARY KEY(path, scene)) WITHOUT ROWID;"
    "CREATE VIRTUAL TABLE words USING fts5(exact, guessed, tokenize = 'porter ascii',"
    "  detail = column, columnsize = 0);";

caption_status pass_on(const caption_error *failure, caption_error *error) {
    if (failure->status != CAPTION_OK && error)
        *error = *failure;
    return failure->status;
}

char *key_of(const char *path) {
    file_info info;
    if (inspect_file(path, &info) && info.is_folder) {
        char *real = real_path(path);
        return real ? real : path_absolute(path);
    }
    SCOPED char *folder = path_folder(path);
    SCOPED char *real = real_path(folder);
    if (!real)
        return path_absolute(path);
    SCOPED char *stored = NAMES_IGNORE_CASE ? path_absolute(path) : NULL;
    return path_join(real, path_name(stored ? stored : path));
}

/* What follows the root in a key: nothing, or a slash and more. NULL if it lies elsewhere. */
static const char *below(const index_root *root, const char *key) {
    size_t length = strlen(root->key);
    if (strncmp(key, root->key, length) != 0)
        return NULL;
    return key[length] == '/' || key[length] == '\0' ? key + length : NULL;
}

char *shown_path(const caption_index *index, const char *key) {
    for (int i = 0; i < index->root_count; i++) {
        const index_root *root = &index->roots[i];
        const char *rest = below(root, key);
        if (rest)
            return *rest ? path_join(root->given, rest + 1) : format("%s", root->given);
    }
    return NULL;
}

static int compare_roots(const void *one, const void *other) {
    const index_root *a = one, *b = other;
    int order = strcmp(a->key, b->key);
    return order ? order : strcmp(a->given, b->given);
}

/* A folder sorts before all that it holds. Those would be found twice, so they go. */
static void drop_inner_roots(caption_index *index) {
    int count = index->root_count;
    qsort(index->roots, count, sizeof *index->roots, compare_roots);
    index->root_count = 0;
    for (int i = 0; i < count; i++) {
        index_root root = index->roots[i];
        SCOPED char *elsewhere = shown_path(index, root.key);
        if (!elsewhere) {
            index->roots[index->root_count++] = root;
            continue;
        }
        free(root.given);
        free(root.key);
    }
}

static bool take_roots(caption_index *index, const caption_index_setup *setup,
                       caption_error *error) {
    index->roots = must(calloc(MAX(setup->folder_count, 1), sizeof *index->roots));
    for (int i = 0; i < setup->folder_count; i++) {
        const char *folder = setup->folders[i];
        file_info info;
        if (!inspect_file(folder, &info))
            return BAD_INPUT(error, "%.180s: %s", folder, failure_text(errno));
        char *key = key_of(folder);
        if (!*path_name(key)) /* "/" or "C:/" */
            key[strlen(key) - 1] = '\0';
        char *given = format("%s", folder);
        use_slashes(given);
        index->roots[index->root_count++] = (index_root){given, key};
    }
    drop_inner_roots(index);
    return true;
}

/* Each model has a file of its own there, since vectors of two models cannot be compared. */
static char *file_in_cache(const caption_model *checker, caption_error *error) {
    char folder[LONGEST_PATH];
    if (!cache_path("caption/index", folder)) {
        (void)BAD_INPUT(error, "there is no cache for the index: set " CACHE_VARIABLES);
        return NULL;
    }
    if (!create_folders(folder)) {
        (void)BAD_INPUT(error, "%.180s: %s", folder, failure_text(errno));
        return NULL;
    }
    keep_private(folder);
    return format("%s/%016" PRIx64 ".sqlite", folder, caption_model_checksum(checker));
}

static bool is_empty(database *db) {
    return db_number(db, "SELECT count(*) FROM sqlite_master", NULL) == 0;
}

static bool suits(database *db, const caption_model *checker, const char *path,
                  caption_error *error) {
    if (db_number(db, "PRAGMA application_id", NULL) != APPLICATION_ID)
        return BAD_INPUT(error, "this file is not an index of photos: %s", path);
    if (db_number(db, "PRAGMA user_version", NULL) != INDEX_VERSION)
        return BAD_INPUT(error, "a newer release made this index; upgrade, or delete it: %s", path);
    db_rows *rows = db_query(db, "SELECT name, checksum FROM model WHERE name NOT NULL", NULL);
    if (!db_next(db, rows)) {
        db_note_damage(db);
        return false;
    }
    if ((uint64_t)row_integer(rows, 1) == caption_model_checksum(checker))
        return true;
    bool is_namesake = strcmp(row_text(rows, 0), caption_model_name(checker)) == 0;
    return BAD_MODEL(error, "%s%.60s made this index; use that model, or delete the index: %s",
                     is_namesake ? "another version of " : "", row_text(rows, 0), path);
}

/* A file that is not ours is left exactly as it is. */
static bool adopt_file(database *db, const caption_model *checker, const char *path,
                       caption_error *error) {
    db_begin(db, DB_READ);
    bool is_new = is_empty(db);
    if (!db_finish(db, error))
        return false;
    if (is_new && !db_use_log(db, error))
        return false;
    db_begin(db, is_new ? DB_WRITE : DB_READ);
    if (is_empty(db)) {
        SCOPED char *marks = format("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                    APPLICATION_ID, INDEX_VERSION);
        db_run_script(db, marks);
        db_run_script(db, SCHEMA);
        db_run(db, "INSERT INTO model VALUES(?, ?)",
               WITH(db_text(caption_model_name(checker)),
                    db_integer((int64_t)caption_model_checksum(checker))));
    }
    bool is_suitable = suits(db, checker, path, error);
    return db_finish(db, error) && is_suitable;
}

static bool make_options(caption_index *index, caption_error *error) {
    index->options = caption_options_new(index->model, error);
    if (!index->options)
        return false;
    caption_options_skip_match(index->options, true);
    if (!index->languages)
        return true;
    if (caption_options_set(index->options, "read-languages", index->languages, error) !=
        CAPTION_OK)
        return false;
    return caption_options_set(index->options, "read", "1", error) == CAPTION_OK;
}

static bool set_up(caption_index *index, const caption_index_setup *setup, caption_error *error) {
    const caption_model *checker = caption_model_checker(index->model);
    if (!checker)
        return BAD_MODEL(error, "finding needs a text tower; run: caption --pull %s",
                         CAPTION_CHECKING_MODEL);
    if (setup->threads < 0 || setup->threads > CAPTION_MAX_THREADS)
        return FAIL(error, CAPTION_BAD_OPTION, "threads must be from 0 to %d", CAPTION_MAX_THREADS);
    index->width = caption_model_vector_width(index->model);
    index->threads = setup->threads > 0 ? setup->threads : caption_available_cores();
    index->has_videos = setup->has_videos;
    index->excluded = setup->excluded ? format("%s", setup->excluded) : NULL;
    index->languages = setup->read ? format("%s", setup->read) : NULL;
    if (!make_options(index, error) || !take_roots(index, setup, error))
        return false;
    /* SQLite gives some relative names a meaning of their own, such as ":memory:". */
    SCOPED char *path = setup->file ? path_absolute(setup->file) : file_in_cache(checker, error);
    if (!path)
        return false;
    index->db = db_open(path, error);
    return index->db && adopt_file(index->db, checker, path, error);
}

caption_index *caption_index_open(const caption_model *model, const caption_index_setup *setup,
                                  caption_error *error) {
    caption_index *index = must(calloc(1, sizeof *index));
    index->model = model;
    if (set_up(index, setup, error))
        return index;
    caption_index_free(index);
    return NULL;
}

caption_context *index_context(caption_index *index, caption_error *error) {
    if (!index->context)
        index->context = caption_context_new(index->model, index->threads, error);
    return index->context;
}

void caption_index_free(caption_index *index) {
    if (!index)
        return;
    for (int i = 0; i < index->root_count; i++) {
        free(index->roots[i].given);
        free(index->roots[i].key);
    }
    free(index->roots);
    free(index->excluded);
    free(index->languages);
    db_close(index->db);
    caption_context_free(index->context);
    caption_options_free(index->options);
    free(index);
}
