/* Files, by paths as names.h describes them. Failures set errno. */
#ifndef PLATFORM_FILES_H
#define PLATFORM_FILES_H

#include "platform/names.h"
#include "platform/system.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

/* As strerror, which on Windows has no useful words for some causes. */
const char *failure_text(int code);
bool means_no_space(int code);

typedef struct {
    bool is_regular, is_folder, is_pipe;
    int64_t size;
    time_t modified;
    int modified_nanoseconds;
    time_t changed; /* which, unlike `modified`, no program can set */
} file_info;

/* Links are followed. On failure, `info` is zeroed. */
bool inspect_file(const char *path, file_info *info);
bool inspect_stream(FILE *stream, file_info *info);
bool file_exists(const char *path);
bool is_link(const char *path);
bool is_readable(const char *path);
/* Whether a file is there that its owner has protected, or that this user may not change. */
bool is_read_only(const char *path);
/* A text that every path to one file shares, and no other file has. The caller frees it. */
char *file_identity(const char *path);
/* False once another file has taken the place of the one that is open. */
bool is_still_at(FILE *stream, const char *path);
/* Whether the path stands for a stream that the program was started with. */
bool names_open_stream(const char *path);

typedef enum {
    TO_READ,
    TO_WRITE,
    TO_CREATE, /* fails if the file exists */
    TO_APPEND,
    TO_READ_AND_APPEND,
} open_purpose;
/* The stream is binary, no child inherits it, and its file may be replaced or removed meanwhile. */
FILE *open_file(const char *path, open_purpose purpose);
/* To read. A plain open would wait for ever on a named pipe that nobody writes to. */
FILE *open_without_hanging(const char *path, int patience_ms);

/* Reads what has been flushed, while other threads append. Returns how many bytes it got. */
size_t read_at(FILE *stream, void *bytes, size_t size, int64_t offset);
/* Both act on what has been flushed. The second waits for the disk. */
bool truncate_stream(FILE *stream, int64_t size);
bool sync_stream(FILE *stream);

/* Replaces any file at `to`, even one that is open. EBUSY if another program forbids that. */
bool move_file(const char *from, const char *to);
bool remove_file(const char *path);
/* Gives a new file the owner, permissions and extended attributes of the one that it will replace,
 * as far as this user may. */
void inherit_attributes(FILE *stream, const char *path);

/* Read-only, and valid after the stream is closed. NULL on failure. */
const void *map_file(FILE *stream, size_t size);
/* Says that a mapping's first bytes will all be read, again and again, so huge pages would help. */
void prefer_huge_pages(const void *bytes, size_t size);
void unmap_file(const void *bytes, size_t size);

/* A lock keeps out only those who ask for it. The system releases it when its stream closes,
 * however its holder ends. */
typedef enum { LOCK_TAKEN, LOCK_BUSY, LOCK_UNAVAILABLE } lock_outcome;
lock_outcome try_lock(FILE *stream);
/* `holder` becomes a stream to close, or NULL. */
lock_outcome try_lock_folder(const char *path, FILE **holder);

#endif
