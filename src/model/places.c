/* Models are found beside this code, so a build, an install or a wheel can move as a whole. */
#include "model/places.h"

#include "base/folder.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "platform/process.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PLACES = 6 };
static const char *const RANKED[] = {CAPTION_CHECKING_MODEL, "siglip-transformer",
                                     "dinov2-transformer", "resnet50-lstm"};
static const char *const LANGUAGE_MODELS[] = {"smolvlm-500m", "smolvlm-256m"};

/* The folders to look in, in order. One with no base does not exist here. */
typedef struct {
    struct {
        const char *base, *below;
    } at[PLACES];
    char own[LONGEST_PATH], cache[LONGEST_PATH];
} places;

static void list_places(places *list) {
    const char *own = own_folder(list->own);
    const places found = {.at = {
                              {environment("CAPTION_MODELS"), ""},
                              {own, "/models"},
                              {own, "/../models"},
                              {own, "/../share/caption/models"},
                              {INSTALLED_MODELS, ""},
                              {cache_path(CACHED_MODELS, list->cache) ? list->cache : NULL, ""},
                          }};
    memcpy(list->at, found.at, sizeof found.at);
}

/* The number of the first place that holds the file, or PLACES. */
static int find(const places *list, const char *name, const char *suffix, char *path) {
    for (int place = 0; place < PLACES; place++) {
        if (!list->at[place].base)
            continue;
        int length = snprintf(path, LONGEST_PATH, "%s%s/%s%s", list->at[place].base,
                              list->at[place].below, name, suffix);
        if (length < LONGEST_PATH && file_exists(path))
            return place;
    }
    return PLACES;
}

bool find_installed(const char *name, const char *suffix, char *path) {
    places list;
    list_places(&list);
    return find(&list, name, suffix, path) < PLACES;
}

const char *ranked_model(int rank) {
    return rank < COUNT_OF(RANKED) ? RANKED[rank] : NULL;
}

static const char *first_installed(const char *const *names, int count) {
    char path[LONGEST_PATH];
    for (int i = 0; i < count; i++)
        if (find_installed(names[i], MODEL_SUFFIX, path))
            return names[i];
    return NULL;
}

static const char *best_captioner(void) {
    const char *name = first_installed(RANKED, COUNT_OF(RANKED));
    return name ? name : "dinov2-transformer"; /* the one to be missed, as it comes in the box */
}

const char *caption_default_model(void) {
    return first_installed(LANGUAGE_MODELS, COUNT_OF(LANGUAGE_MODELS)) ? AUTO_MODEL
                                                                       : best_captioner();
}

/* A model that someone has called "auto" keeps its name. */
bool names_a_pair(const char *name) {
    char path[LONGEST_PATH];
    if (strcmp(name, AUTO_MODEL) == 0)
        return !find_installed(name, MODEL_SUFFIX, path);
    return strncmp(name, AUTO_MODEL ":", strlen(AUTO_MODEL ":")) == 0;
}

bool find_pair(const char *name, model_pair *pair, caption_error *error) {
    if (strcmp(name, AUTO_MODEL) != 0) {
        if (sscanf(name, AUTO_MODEL ":%100[^+/]+%100[^/]", pair->quick, pair->language_model) != 2)
            return BAD_MODEL(error, "name two installed models, as auto:QUICK+LANGUAGE");
        return true;
    }
    const char *language_model = first_installed(LANGUAGE_MODELS, COUNT_OF(LANGUAGE_MODELS));
    if (!language_model)
        return BAD_MODEL(error, "needs a language model; run: caption --pull smolvlm-256m");
    snprintf(pair->quick, sizeof pair->quick, "%s", best_captioner());
    snprintf(pair->language_model, sizeof pair->language_model, "%s", language_model);
    return true;
}

bool model_find(const char *name, char *path, caption_error *error) {
    if (find_installed(name, MODEL_SUFFIX, path))
        return true;
    if (find_installed(name, KIT_SUFFIX, path))
        return BAD_MODEL(error, "is not installed yet; run: caption --pull %.60s", name);
    return BAD_MODEL(error, "no such file, and no %.60s.cap in $CAPTION_MODELS, %s or the cache",
                     name, INSTALLED_MODELS);
}

bool model_locate(const char *name_or_path, char *path, caption_error *error) {
    if (!name_or_path)
        return model_find(best_captioner(), path, error);
    /* The folder that a model was imported from often has its name. */
    file_info info;
    bool is_file = inspect_file(name_or_path, &info) && !info.is_folder;
    if (!is_file && path_name(name_or_path) == name_or_path)
        return model_find(name_or_path, path, error);
    if (snprintf(path, LONGEST_PATH, "%s", name_or_path) >= LONGEST_PATH)
        return BAD_MODEL(error, "the path is too long");
    return true;
}

void list_installed(const char *suffix, caption_model_visitor *visit, void *data) {
    places list;
    list_places(&list);
    for (int place = 0; place < PLACES; place++) {
        char path[LONGEST_PATH];
        if (!list.at[place].base)
            continue;
        snprintf(path, sizeof path, "%s%s/", list.at[place].base, list.at[place].below);
        folder_list files;
        folder_list_read(&files, path);
        for (size_t i = 0; i < files.count; i++) {
            char *name = files.entries[i].name, *dot = strrchr(name, '.');
            if (*name != '.' && dot && strcmp(dot, suffix) == 0) {
                *dot = '\0';
                if (find(&list, name, suffix, path) == place)
                    visit(name, path, data);
            }
        }
        folder_list_free(&files);
    }
}

void caption_list_models(caption_model_visitor *visit, void *data) {
    list_installed(MODEL_SUFFIX, visit, data);
}
