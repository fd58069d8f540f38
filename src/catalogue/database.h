/* SQLite, loaded on first need. All work lies between db_begin and db_finish. After a failure,
 * every call does nothing and finds nothing, and db_finish tells the cause. */
#ifndef DATABASE_H
#define DATABASE_H

#include "base/base.h"

typedef struct database database;
typedef struct sqlite3_stmt db_rows;

typedef struct {
    enum { DB_INTEGER, DB_REAL, DB_TEXT, DB_BYTES } type;
    int64_t integer;
    double real;
    const void *bytes; /* NULL is SQL's NULL */
    size_t size;
} db_value;

/* One value for each parameter of a statement. */
#define WITH(...) ((const db_value[]){__VA_ARGS__})
db_value db_integer(int64_t value);
db_value db_real(double value);
db_value db_text(const char *text);
db_value db_bytes(const void *bytes, size_t size);
/* As bytes, since a path need not be UTF-8. */
db_value db_path(const char *path);

database *db_open(const char *path, caption_error *error);
void db_close(database *db);
/* Lets readers go on while another process writes. It needs no db_begin. */
bool db_use_log(database *db, caption_error *error);

typedef enum { DB_READ, DB_WRITE } db_purpose;
/* Other threads wait until db_finish, and so do other processes' writers. */
void db_begin(database *db, db_purpose purpose);
/* Commits, or after a failure takes everything back. */
bool db_finish(database *db, caption_error *error);
/* For what SQLite cannot see, such as a value of the wrong size. */
void db_note_damage(database *db);

void db_run_script(database *db, const char *sql);
/* For these three, `sql` is a constant, which is compiled only once. */
void db_run(database *db, const char *sql, const db_value *values);
/* The first value of the first row, or 0. */
int64_t db_number(database *db, const char *sql, const db_value *values);
db_rows *db_query(database *db, const char *sql, const db_value *values);
bool db_next(database *db, db_rows *rows);

int64_t row_integer(db_rows *rows, int column);
double row_real(db_rows *rows, int column);
/* These last until the next row. A text is NULL for SQL's NULL, and bytes are if their size is
 * another. */
const char *row_text(db_rows *rows, int column);
const void *row_bytes(db_rows *rows, int column, size_t size);

#endif
