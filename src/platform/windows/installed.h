#ifndef INSTALLED_H
#define INSTALLED_H

#include <stdbool.h>

/* Tries the folder of this code, and then each on the PATH, until one serves. Windows' own search
 * would try the current folder too, which may hold anything that came with someone's photos. */
typedef bool folder_trial(const char *folder, bool is_own, void *data);
bool search_installed(folder_trial *serves, void *data);

#endif
