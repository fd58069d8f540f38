/* Folders, and where the system keeps things. A `char *path` has room for LONGEST_PATH bytes. */
#ifndef FOLDERS_H
#define FOLDERS_H

#include "platform/system.h"

#include <stdbool.h>

/* These two set errno on failure. */
bool make_folder(const char *path);
/* In no order, and without "." and "..". Only Windows marks an entry as hidden. */
typedef void entry_visitor(void *user, const char *name, bool is_marked_hidden);
bool visit_folder(const char *path, entry_visitor *visit, void *user);

/* The folder of the program or shared library that holds this address; or NULL. */
const char *folder_of_code(const void *address, char *path);
/* The folder of the shared library, or of the program that the static one is part of; or NULL. */
static inline const char *own_folder(char *path) {
    static const char ANYTHING_OF_OURS = 0;
    return folder_of_code(&ANYTHING_OF_OURS, path);
}
/* A place in the user's cache; false if there is no cache. */
bool cache_path(const char *below, char *path);
/* The same under ~/.cache, which Hugging Face's client uses on every system. */
bool dot_cache_path(const char *below, char *path);
/* Closes a folder in the cache to other users. */
void keep_private(const char *folder);
/* The file of the certificates that the system trusts; false if it keeps them in another way. */
bool find_certificates(char *path);

/* Makes a private folder, where this process's libraries then put their temporary files. Call it
 * before any thread starts. `path` is left empty if there is nowhere to make one. */
void make_scratch_folder(const char *name, char *path);
/* With the files in it. */
void remove_scratch_folder(const char *path);

#endif
