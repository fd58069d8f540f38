/* Models are found beside this code, so a build, an install or a wheel can move as a whole. */
#include "model/file.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char DEFAULT_MODEL[] = "resnet50-lstm";

/* The folder of the shared library, or of the program that the static one is part of. */
static const char *own_folder(char *path) {
    Dl_info info;
    struct link_map *object = NULL;
    dladdr1(DEFAULT_MODEL, &info, (void **)&object, RTLD_DL_LINKMAP);
    const char *file = object && *object->l_name ? object->l_name : "/proc/self/exe";
    return realpath(file, path) ? dirname(path) : NULL;
}

static bool is_in(const char *base, const char *folder, const char *name, char *path) {
    return base && snprintf(path, PATH_MAX, "%s%s/%s.cap", base, folder, name) < PATH_MAX &&
           access(path, F_OK) == 0;
}

bool model_locate(const char *name_or_path, char *path, caption_error *error) {
    if (name_or_path && (strchr(name_or_path, '/') || access(name_or_path, F_OK) == 0))
        return snprintf(path, PATH_MAX, "%s", name_or_path) < PATH_MAX ||
               BAD_MODEL(error, "the path is too long");
    const char *name = name_or_path ? name_or_path : DEFAULT_MODEL;
    char buffer[PATH_MAX];
    const char *own = own_folder(buffer);
    return is_in(getenv("CAPTION_MODELS"), "", name, path) || is_in(own, "/models", name, path) ||
           is_in(own, "/../models", name, path) ||
           is_in(own, "/../share/caption/models", name, path) ||
           is_in(INSTALLED_MODELS, "", name, path) ||
           BAD_MODEL(error, "no such file, and no %.60s.cap in $CAPTION_MODELS or %s", name,
                     INSTALLED_MODELS);
}
