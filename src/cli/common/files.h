/* Writing that a kill or a full disk cannot leave half done. Failures are reported on stderr. */
#ifndef FILES_H
#define FILES_H

#include "cli/common/program.h"
#include "report/paths.h"

#include <time.h>

enum { LARGEST_INPUT = 1 << 30 };

/* A file that is written aside, and takes its place only when whole. */
typedef struct {
    FILE *stream;
    char *path, *aside;
} replacement;

/* Makes missing folders. A symbolic link at `path` is written through. */
bool replacement_open(replacement *file, const char *path);
/* `durable` waits for the disk, which is too slow to do for each photo. */
bool replacement_commit(replacement *file, bool durable);
/* Does nothing after a commit. */
void replacement_discard(replacement *file);

bool write_file(const char *path, const void *bytes, size_t size);
bool make_folders(const char *path);
/* Everything up to `limit` bytes and one more, with a NUL after it; NULL with errno on failure. */
char *read_stream(FILE *stream, size_t limit, size_t *size);
/* The same, after the `size` bytes that were read so far, which it takes over. */
char *read_further(FILE *stream, char *bytes, size_t limit, size_t *size);
/* A whole file of up to 1 GiB, or stdin for "-"; NULL after a complaint. */
char *read_input(const char *path, size_t *size);
/* Whether the stream is a file that says it has more than `limit` bytes left. */
bool is_known_to_exceed(FILE *stream, size_t limit);
/* As read_stream, of a regular file; NULL if there is none to read. */
char *read_start(const char *path, size_t limit);
/* To read; NULL for anything else, such as a pipe, which would wait for a writer. */
FILE *open_regular(const char *path);
bool is_written_since(const char *path, time_t time);

/* Reports errno for this path, and is false. */
bool write_failed(const char *path);
/* False, with a complaint, if this or any earlier write to the stream has failed. */
bool flush_stream(FILE *stream, const char *name);
/* Whether a write has failed for want of space, so that going on is pointless. */
bool disk_is_full(void);

#endif
