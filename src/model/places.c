/* Models are found beside this code, so a build, an install or a wheel can move as a whole. */
#include "model/file.h"

#include <dirent.h>
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PLACES = 6 };
static const char DEFAULT_MODEL[] = "dinov2-transformer", SUFFIX[] = ".cap";

/* The folders to look in, in order. One with no base does not exist here. */
typedef struct {
    struct {
        const char *base, *below;
    } at[PLACES];
    char own[PATH_MAX];
} places;

/* The folder of the shared library, or of the program that the static one is part of. */
static const char *own_folder(char *path) {
    Dl_info info;
    struct link_map *object = NULL;
    dladdr1(DEFAULT_MODEL, &info, (void **)&object, RTLD_DL_LINKMAP);
    const char *file = object && *object->l_name ? object->l_name : "/proc/self/exe";
    return realpath(file, path) ? dirname(path) : NULL;
}

static void list_places(places *list) {
    const char *own = own_folder(list->own), *cache = getenv("XDG_CACHE_HOME");
    bool has_cache = cache && *cache == '/';
    const places found = {.at = {
                              {getenv("CAPTION_MODELS"), ""},
                              {own, "/models"},
                              {own, "/../models"},
                              {own, "/../share/caption/models"},
                              {INSTALLED_MODELS, ""},
                              {has_cache ? cache : getenv("HOME"),
                               has_cache ? "/caption/models" : "/.cache/caption/models"},
                          }};
    memcpy(list->at, found.at, sizeof found.at);
}

/* The number of the first place that holds the model, or PLACES. */
static int find(const places *list, const char *name, char *path) {
    int place = 0;
    while (place < PLACES && !(list->at[place].base &&
                               snprintf(path, PATH_MAX, "%s%s/%s%s", list->at[place].base,
                                        list->at[place].below, name, SUFFIX) < PATH_MAX &&
                               access(path, F_OK) == 0))
        place++;
    return place;
}

const char *caption_default_model(void) {
    return DEFAULT_MODEL;
}

bool model_find(const char *name, char *path, caption_error *error) {
    places list;
    list_places(&list);
    return find(&list, name, path) < PLACES ||
           BAD_MODEL(error, "no such file, and no %.60s.cap in $CAPTION_MODELS, %s or the cache",
                     name, INSTALLED_MODELS);
}

bool model_locate(const char *name_or_path, char *path, caption_error *error) {
    if (!name_or_path)
        return model_find(DEFAULT_MODEL, path, error);
    /* The folder that a model was imported from often has its name. */
    struct stat info;
    if (strchr(name_or_path, '/') || (stat(name_or_path, &info) == 0 && !S_ISDIR(info.st_mode)))
        return snprintf(path, PATH_MAX, "%s", name_or_path) < PATH_MAX ||
               BAD_MODEL(error, "the path is too long");
    return model_find(name_or_path, path, error);
}

static int is_model(const struct dirent *entry) {
    const char *dot = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && dot && strcmp(dot, SUFFIX) == 0;
}

void caption_list_models(caption_model_visitor *visit, void *data) {
    places list;
    list_places(&list);
    for (int place = 0; place < PLACES; place++) {
        char path[PATH_MAX];
        struct dirent **entries = NULL;
        if (!list.at[place].base)
            continue;
        snprintf(path, sizeof path, "%s%s/", list.at[place].base, list.at[place].below);
        for (int i = 0, count = scandir(path, &entries, is_model, alphasort); i < count; i++) {
            char *name = entries[i]->d_name;
            name[strlen(name) - strlen(SUFFIX)] = '\0';
            if (find(&list, name, path) == place)
                visit(name, path, data);
            free(entries[i]);
        }
        free(entries);
    }
}
