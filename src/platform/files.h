/* What standard C cannot do with a file. Failures set errno. */
#ifndef PLATFORM_FILES_H
#define PLATFORM_FILES_H

#include <stdbool.h>
#include <stdio.h>

#define NULL_DEVICE "/dev/null"

/* Read-only, and valid after the stream is closed. NULL on failure. */
const void *map_file(FILE *stream, size_t size);
void unmap_file(const void *bytes, size_t size);

/* The system releases a lock when its descriptor closes, however its holder ends. */
typedef enum { LOCK_TAKEN, LOCK_BUSY, LOCK_UNAVAILABLE } lock_outcome;
lock_outcome try_lock(int descriptor);

/* Whether a file is there that its owner has protected, or that this user may not change. */
bool is_read_only(const char *path);
/* Gives a new file the owner, mode and extended attributes of the one that it will replace, as far
 * as this user may. */
void inherit_attributes(FILE *stream, const char *path);

/* To read. A plain open would wait for ever on a named pipe that nobody writes to. */
FILE *open_without_hanging(const char *path, int patience_ms);
/* Whether the path stands for a stream that the program was started with. */
bool names_open_stream(const char *path);

#endif
