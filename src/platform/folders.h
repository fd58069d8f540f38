/* Where the system keeps things. A `path` has room for PATH_MAX bytes. */
#ifndef FOLDERS_H
#define FOLDERS_H

#include <stdbool.h>

/* The folder of the shared library, or of the program that the static one is part of; or NULL. */
const char *own_folder(char *path);
/* A place in the user's cache; false if there is no cache. */
bool cache_path(const char *below, char *path);
/* Closes a folder to other users. */
void keep_private(const char *folder);

/* Makes a private folder, where this process's libraries then put their temporary files. Call it
 * before any thread starts. `path` is left empty if there is nowhere to make one. */
void make_scratch_folder(const char *name, char *path);
/* With the files in it. */
void remove_scratch_folder(const char *path);

#endif
