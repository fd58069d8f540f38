#include "platform/folders.h"

#include "platform/posix/variants.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool make_folder(const char *path) {
    return mkdir(path, 0777) == 0;
}

bool visit_folder(const char *path, entry_visitor *visit, void *user) {
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            visit(user, entry->d_name, false);
    closedir(folder);
    return true;
}

const char *folder_of_code(const void *address, char *path) {
    if (!find_file_of_code(address, path))
        return NULL;
    char *slash = strrchr(path, '/');
    slash[slash == path] = '\0';
    return path;
}

bool cache_path(const char *below, char *path) {
    return dot_cache_path(below, path);
}

bool dot_cache_path(const char *below, char *path) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        return snprintf(path, LONGEST_PATH, "%s/%s", cache, below) < LONGEST_PATH;
    if (!home)
        return false;
    return snprintf(path, LONGEST_PATH, "%s/.cache/%s", home, below) < LONGEST_PATH;
}

void keep_private(const char *folder) {
    chmod(folder, S_IRWXU);
}

void make_scratch_folder(const char *name, char *path) {
    const char *base = getenv("TMPDIR");
    int length = snprintf(path, LONGEST_PATH, "%s/%s-XXXXXX", base && *base ? base : "/tmp", name);
    if (length >= LONGEST_PATH || !mkdtemp(path)) {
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
