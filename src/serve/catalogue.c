#include "serve/catalogue.h"

#include "platform/files.h"

#include <string.h>

static const char AUTO_NAME[] = "auto";

static served_model *named(const catalogue *catalogue, const char *name, size_t length) {
    for (int i = 0; i < catalogue->count; i++) {
        served_model *model = &catalogue->models[i];
        if (strlen(model->name) == length && strncmp(model->name, name, length) == 0)
            return model;
    }
    return NULL;
}

/* Gives the model, open, unless it cannot caption. */
static caption_model *add(catalogue *catalogue, const char *name, const char *path,
                          caption_error *error) {
    caption_model *model = caption_model_open(path, error);
    if (!model)
        return NULL;
    if (!caption_model_can(model, CAPTION_CAN_CAPTION)) {
        error_set(error, CAPTION_BAD_MODEL, "the model cannot caption");
        caption_model_free(model);
        return NULL;
    }
    file_info info = {0};
    if (caption_model_path(model))
        inspect_file(caption_model_path(model), &info);
    catalogue->models =
        must(realloc(catalogue->models, (catalogue->count + 1) * sizeof *catalogue->models));
    catalogue->models[catalogue->count++] = (served_model){
        .name = format("%s", name ? name : caption_model_name(model)),
        .path = format("%s", path),
        .follows_prompts = caption_model_can(model, CAPTION_CAN_ANSWER),
        .checksum = caption_model_checksum(model),
        .bytes = info.size,
        .modified = info.modified,
    };
    return model;
}

static void add_installed(const char *name, const char *path, void *catalogue) {
    if (!named(catalogue, name, strlen(name)))
        caption_model_free(add(catalogue, name, path, &(caption_error){0}));
}

typedef struct {
    const char *name;
    bool is_installed;
} name_search;

static void compare_name(const char *name, const char *path, void *argument) {
    (void)path;
    name_search *search = argument;
    search->is_installed |= strcmp(name, search->name) == 0;
}

bool catalogue_init(catalogue *catalogue, const char *preferred, caption_error *error) {
    catalogue->models = NULL;
    catalogue->count = 0;
    pthread_mutex_init(&catalogue->opening, NULL);
    if (!preferred)
        preferred = caption_default_model();
    name_search search = {preferred, false};
    caption_list_models(compare_name, &search);
    caption_model *model = add(catalogue, search.is_installed ? preferred : NULL, preferred, error);
    if (!model)
        return false;
    catalogue->models[0].model = model;
    caption_list_models(add_installed, catalogue);
    if (strcmp(caption_default_model(), AUTO_NAME) == 0)
        add_installed(AUTO_NAME, AUTO_NAME, catalogue);
    return true;
}

served_model *catalogue_find(catalogue *catalogue, const char *name, refusal *refusal) {
    if (!name || !*name)
        return &catalogue->models[0];
    served_model *model = named(catalogue, name, strlen(name));
    const char *tag = strrchr(name, ':'); /* Ollama's clients add one */
    if (!model && tag && strcmp(tag, ":latest") == 0)
        model = named(catalogue, name, tag - name);
    if (model)
        return model;
    SCOPED char *names = format("%s", catalogue->models[0].name);
    for (int i = 1; i < catalogue->count; i++) {
        SCOPED char *so_far = names;
        names = format("%s, %s", so_far, catalogue->models[i].name);
    }
    refuse(refusal, 404, "model \"%.100s\" not found; this server has %s", name, names);
    return NULL;
}

bool catalogue_open(catalogue *catalogue, served_model *model, refusal *refusal) {
    if (model->model)
        return true;
    caption_error error = {0};
    pthread_mutex_lock(&catalogue->opening);
    if (!model->model)
        model->model = caption_model_open(model->path, &error);
    pthread_mutex_unlock(&catalogue->opening);
    if (!model->model)
        return refuse(refusal, 500, "%s: %s", model->name, error.message);
    return true;
}

void catalogue_free(catalogue *catalogue) {
    for (int i = 0; i < catalogue->count; i++) {
        caption_model_free(catalogue->models[i].model);
        free(catalogue->models[i].name);
        free(catalogue->models[i].path);
    }
    free(catalogue->models);
}
