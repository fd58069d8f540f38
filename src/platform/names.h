/* How the system spells a path. Paths are UTF-8 on Windows too, and those that we make have "/"
 * between their names, so that what one system stores means the same on another. */
#ifndef PLATFORM_NAMES_H
#define PLATFORM_NAMES_H

#include <stddef.h>

/* Rewrites a path that a user gave with "/" between its names. It never grows. */
void use_slashes(char *path);
/* Of its "/", "C:/", "C:" or "//server/share/"; 0 if it starts from the current folder. */
size_t root_length(const char *path);
/* What follows the last folder. */
const char *path_name(const char *path);
/* Puts "_" for each byte that no file's name can hold here. */
void make_name_legal(char *name);

/* The caller frees these, which are NULL with errno on failure. */

/* Without ".", ".." or doubled slashes. Links are followed only where ".." needs them to be. Where
 * names ignore case, those that exist are spelt as they are stored. */
char *absolute_path(const char *path);
/* Of a file that exists, with every link followed. */
char *real_path(const char *path);

#endif
