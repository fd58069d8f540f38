/* Where Linux and macOS part ways. Each has a variants.c. */
#ifndef VARIANTS_H
#define VARIANTS_H

#include <stdbool.h>
#include <sys/stat.h>
#include <time.h>

/* For send, so that a peer that has gone raises no signal; and for posix_spawn. */
extern const int QUIET_SENDING, SPAWN_FLAGS;
/* What to put before a library's file name, in order, up to a NULL. */
extern const char *const LIBRARY_FOLDERS[];

struct timespec time_modified(const struct stat *info);
void copy_extended_attributes(int descriptor, const char *path);
void spell_as_stored(char *absolute);
/* Its real path, in LONGEST_PATH bytes. */
bool find_file_of_code(const void *address, char *path);

/* No child inherits these. The second does not block. */
bool open_socket_pair(int ends[2]);
int open_listening_socket(int family);
/* Whether the peer stops sending within that time. It reads nothing. */
bool has_hung_up(int socket, int milliseconds);
/* What the parent left open is not a child's to hold. */
void close_inherited_files(void);

#endif
