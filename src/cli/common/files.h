/* Writing that a kill or a full disk cannot leave half done. Failures are reported on stderr. */
#ifndef FILES_H
#define FILES_H

#include "cli/common/program.h"
#include "report/files.h"
#include "report/paths.h"

#include <time.h>

enum { LARGEST_INPUT = 1 << 30 };

/* These three do what those of report/files.h do, and complain. The second also discards. */
bool replacement_open(replacement *file, const char *path);
bool replacement_commit(replacement *file, bool durable);
bool make_folders(const char *path);

bool write_file(const char *path, const void *bytes, size_t size);
/* A whole file of up to 1 GiB, or stdin for "-"; NULL after a complaint. */
char *read_input(const char *path, size_t *size);
/* Whether the stream is a file that says it has more than `limit` bytes left. */
bool is_known_to_exceed(FILE *stream, size_t limit);
bool is_written_since(const char *path, time_t time);

/* Reports errno for this path, and is false. */
bool write_failed(const char *path);
/* False, with a complaint, if this or any earlier write to the stream has failed. */
bool flush_stream(FILE *stream, const char *name);
/* Whether a write has failed for want of space, so that going on is pointless. */
bool disk_is_full(void);

#endif
