/* Reading files, and writing that a kill or a full disk cannot leave half done. Failures set errno.
 */
#ifndef REPORT_FILES_H
#define REPORT_FILES_H

#include "base/folder.h"
#include "report/text.h"

/* A file that is written aside, and takes its place only when whole. */
typedef struct {
    FILE *stream;
    char *path, *aside;
} replacement;

/* Makes missing folders. A symbolic link at `path` is written through. */
bool replacement_begin(replacement *file, const char *path);
/* `durable` waits for the disk, which is too slow to do for each photo. Discard the file next. */
bool replacement_finish(replacement *file, bool durable);
/* Frees it, and removes what was written unless that has taken its place. */
void replacement_discard(replacement *file);
bool write_whole_file(const char *path, const void *bytes, size_t size, bool durable);

/* Everything up to `limit` bytes and one more, with a NUL after it; NULL with errno on failure. */
char *read_stream(FILE *stream, size_t limit, size_t *size);
/* The same, after the `size` bytes that were read so far, which it takes over. */
char *read_further(FILE *stream, char *bytes, size_t limit, size_t *size);
/* As read_stream, of a regular file; NULL if there is none to read. */
char *read_start(const char *path, size_t limit);
/* To read; NULL for anything else, such as a pipe, which would wait for a writer. */
FILE *open_regular(const char *path);

#endif
