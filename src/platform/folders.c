#include "platform/folders.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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

void keep_private(const char *folder) {
    chmod(folder, S_IRWXU);
}

void make_scratch_folder(const char *name, char *path) {
    const char *base = getenv("TMPDIR");
    int length = snprintf(path, PATH_MAX, "%s/%s-XXXXXX", base && *base ? base : "/tmp", name);
    if (length >= PATH_MAX || !mkdtemp(path)) {
        *path = '\0';
        return;
    }
    setenv("TMPDIR", path, true);
    setenv("MAGICK_TEMPORARY_PATH", path, true);
}

/* Another thread may still be making files there, so it can take more than one pass. */
void remove_scratch_folder(const char *path) {
    enum { MOST_PASSES = 10 };
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        if (rmdir(path) == 0 || errno == ENOENT)
            return;
        DIR *folder = opendir(path);
        if (!folder)
            return;
        for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
            unlinkat(dirfd(folder), entry->d_name, 0);
        closedir(folder);
    }
}
