#include "platform/folders.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

const char *own_folder(char *path) {
    static const char ANYTHING_OF_OURS = 0;
    Dl_info info;
    struct link_map *object = NULL;
    dladdr1(&ANYTHING_OF_OURS, &info, (void **)&object, RTLD_DL_LINKMAP);
    const char *file = object && *object->l_name ? object->l_name : "/proc/self/exe";
    if (!realpath(file, path))
        return NULL;
    return dirname(path);
}

bool cache_path(const char *below, char *path) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        return snprintf(path, PATH_MAX, "%s/%s", cache, below) < PATH_MAX;
    if (!home)
        return false;
    return snprintf(path, PATH_MAX, "%s/.cache/%s", home, below) < PATH_MAX;
}
