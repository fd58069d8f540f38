#include "catalogue/database.h"

#include "base/optional.h"
#include "platform/process.h"
#include "report/text.h"

#include <pthread.h>
#include <sqlite3.h>
#include <string.h>

enum { PATIENCE_MILLISECONDS = 120000, RETRY_MILLISECONDS = 20 };

// clang-format off
#define SQLITE_FUNCTIONS(F)                                                                        \
    F(sqlite3_open_v2) F(sqlite3_close) F(sqlite3_busy_timeout) F(sqlite3_exec) F(sqlite3_errmsg)  \
    F(sqlite3_prepare_v2) F(sqlite3_step) F(sqlite3_reset) F(sqlite3_finalize)                     \
    F(sqlite3_bind_parameter_count) F(sqlite3_bind_int64) F(sqlite3_bind_double)                   \
    F(sqlite3_bind_text) F(sqlite3_bind_blob) F(sqlite3_column_int64) F(sqlite3_column_double)     \
    F(sqlite3_column_text) F(sqlite3_column_blob) F(sqlite3_column_bytes)
// clang-format on

static struct { SQLITE_FUNCTIONS(OPTIONAL_POINTER) } lib;
static const char *const NAMES[] = {SQLITE_FUNCTIONS(OPTIONAL_NAME) NULL};
static optional_library library = {"sqlite3", "0", "An index", NAMES, .pointers = &lib};

typedef struct compiled {
    const char *sql;
    sqlite3_stmt *statement;
    struct compiled *next;
} compiled;

struct database {
    sqlite3 *handle;
    char *path;
    pthread_mutex_t lock;
    compiled *statements;
    caption_error failure;
};

db_value db_integer(int64_t value) {
    return (db_value){DB_INTEGER, .integer = value};
}

db_value db_real(double value) {
    return (db_value){DB_REAL, .real = value};
}

db_value db_text(const char *text) {
    return (db_value){DB_TEXT, .bytes = text};
}

db_value db_bytes(const void *bytes, size_t size) {
    return (db_value){DB_BYTES, .bytes = bytes, .size = size};
}

db_value db_path(const char *path) {
    return db_bytes(path, strlen(path));
}

static bool has_failed(const database *db) {
    return db->failure.status != CAPTION_OK;
}

void db_note_damage(database *db) {
    if (!has_failed(db))
        error_set(&db->failure, CAPTION_BAD_INPUT,
                  "the index is damaged; delete it, and it will be built again: %s", db->path);
}

static void note(database *db, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE || has_failed(db))
        return;
    if (code == SQLITE_CORRUPT)
        db_note_damage(db);
    else if (code == SQLITE_NOMEM)
        (void)OUT_OF_MEMORY(&db->failure);
    else
        error_set(&db->failure, CAPTION_BAD_INPUT, "the index cannot be used (%s): %s",
                  lib.sqlite3_errmsg(db->handle), db->path);
}

/* Hands any failure over, so that the next work starts afresh. */
static bool report(database *db, caption_error *error) {
    bool is_sound = !has_failed(db);
    if (!is_sound && error)
        *error = db->failure;
    db->failure.status = CAPTION_OK;
    return is_sound;
}

database *db_open(const char *path, caption_error *error) {
    if (!optional_load(&library, error))
        return NULL;
    database *db = must(calloc(1, sizeof *db));
    db->path = format("%s", path);
    pthread_mutex_init(&db->lock, NULL);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    note(db, lib.sqlite3_open_v2(path, &db->handle, flags, NULL));
    if (!has_failed(db))
        lib.sqlite3_busy_timeout(db->handle, PATIENCE_MILLISECONDS);
    /* A page must hold several vectors, or SQLite puts each on a page of its own. */
    db_run_script(db, "PRAGMA page_size = 16384; PRAGMA synchronous = NORMAL");
    if (report(db, error))
        return db;
    db_close(db);
    return NULL;
}

void db_close(database *db) {
    if (!db)
        return;
    while (db->statements) {
        compiled *first = db->statements;
        db->statements = first->next;
        lib.sqlite3_finalize(first->statement);
        free(first);
    }
    lib.sqlite3_close(db->handle);
    pthread_mutex_destroy(&db->lock);
    free(db->path);
    free(db);
}

/* SQLite does not wait for another process by itself in this one case. */
bool db_use_log(database *db, caption_error *error) {
    double deadline = seconds_now() + PATIENCE_MILLISECONDS / 1000.0;
    for (;;) {
        int code = lib.sqlite3_exec(db->handle, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
        if (code != SQLITE_BUSY || seconds_now() > deadline) {
            note(db, code);
            return report(db, error);
        }
        pause_for(RETRY_MILLISECONDS);
    }
}

void db_run_script(database *db, const char *sql) {
    if (!has_failed(db))
        note(db, lib.sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
}

void db_begin(database *db, db_purpose purpose) {
    pthread_mutex_lock(&db->lock);
    db_run_script(db, purpose == DB_WRITE ? "BEGIN IMMEDIATE" : "BEGIN");
}

bool db_finish(database *db, caption_error *error) {
    for (const compiled *own = db->statements; own; own = own->next)
        lib.sqlite3_reset(own->statement);
    db_run_script(db, "COMMIT");
    if (has_failed(db))
        lib.sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    bool is_sound = report(db, error);
    pthread_mutex_unlock(&db->lock);
    return is_sound;
}

static sqlite3_stmt *statement_for(database *db, const char *sql) {
    for (const compiled *own = db->statements; own; own = own->next)
        if (own->sql == sql)
            return own->statement;
    sqlite3_stmt *statement = NULL;
    note(db, lib.sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL));
    if (!statement)
        return NULL;
    compiled *added = must(malloc(sizeof *added));
    *added = (compiled){sql, statement, db->statements};
    db->statements = added;
    return statement;
}

static int bind_value(sqlite3_stmt *statement, int number, const db_value *value) {
    sqlite3_destructor_type copy = SQLITE_TRANSIENT; // NOLINT(performance-no-int-to-ptr)
    if (value->type == DB_INTEGER)
        return lib.sqlite3_bind_int64(statement, number, value->integer);
    if (value->type == DB_REAL)
        return lib.sqlite3_bind_double(statement, number, value->real);
    if (value->type == DB_TEXT)
        return lib.sqlite3_bind_text(statement, number, value->bytes, -1, copy);
    return lib.sqlite3_bind_blob(statement, number, value->bytes, (int)value->size, copy);
}

db_rows *db_query(database *db, const char *sql, const db_value *values) {
    sqlite3_stmt *statement = has_failed(db) ? NULL : statement_for(db, sql);
    if (!statement)
        return NULL;
    lib.sqlite3_reset(statement);
    for (int i = 0; values && i < lib.sqlite3_bind_parameter_count(statement); i++)
        note(db, bind_value(statement, i + 1, &values[i]));
    return statement;
}

bool db_next(database *db, db_rows *rows) {
    if (has_failed(db))
        return false;
    int code = lib.sqlite3_step(rows);
    note(db, code);
    return code == SQLITE_ROW;
}

void db_run(database *db, const char *sql, const db_value *values) {
    db_next(db, db_query(db, sql, values));
}

int64_t db_number(database *db, const char *sql, const db_value *values) {
    db_rows *rows = db_query(db, sql, values);
    if (!db_next(db, rows))
        return 0;
    int64_t number = row_integer(rows, 0);
    lib.sqlite3_reset(rows);
    return number;
}

int64_t row_integer(db_rows *rows, int column) {
    return lib.sqlite3_column_int64(rows, column);
}

double row_real(db_rows *rows, int column) {
    return lib.sqlite3_column_double(rows, column);
}

const char *row_text(db_rows *rows, int column) {
    return (const char *)lib.sqlite3_column_text(rows, column);
}

const void *row_bytes(db_rows *rows, int column, size_t size) {
    const void *bytes = lib.sqlite3_column_blob(rows, column);
    return (size_t)lib.sqlite3_column_bytes(rows, column) == size ? bytes : NULL;
}
