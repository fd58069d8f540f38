/* When no model was named, a grid goes on with the model that made it. A grid that does not say
 * which that was goes to the best installed model that takes its shape. */
#include "api/handles.h"
#include "base/input.h"
#include "encoder/npy.h"
#include "model/places.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct other_model {
    caption_model *model;
    char path[PATH_MAX];
    other_model *next;
};

void free_other_models(other_model *list) {
    for (other_model *next; list; list = next) {
        next = list->next;
        caption_model_free(list->model);
        free(list);
    }
}

static const caption_model *add_other(other_model **list, const char *path) {
    other_model *added = calloc(1, sizeof *added);
    if (!added)
        return NULL;
    *added = (other_model){.model = caption_model_open(path, NULL), .next = *list};
    snprintf(added->path, sizeof added->path, "%s", path);
    *list = added;
    return added->model;
}

/* An installed captioner, opened on first need and kept with `model`; or NULL. */
static const caption_model *other_named(const caption_model *model, const char *name) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    char path[PATH_MAX];
    if (strchr(name, '/') || !find_installed(name, MODEL_SUFFIX, path))
        return NULL;
    pthread_mutex_lock(&lock);
    const other_model *known = *model->others;
    while (known && strcmp(known->path, path) != 0)
        known = known->next;
    const caption_model *found = known ? known->model : add_other(model->others, path);
    pthread_mutex_unlock(&lock);
    return found && model_can_caption(found, NULL) ? found : NULL;
}

/* A model that was renamed since it was made is not found by the name in its grids. */
static bool language_model_made(const caption_model *model, const grid_origin *origin) {
    return origin->checksum == (model->checksum ^ model->file.checksum);
}

static const caption_model *owner_of(const caption_model *model, const npy_header *grid,
                                     caption_error *error) {
    const grid_origin *origin = &grid->origin;
    if (!model->others || origin->checksum == model->file.checksum)
        return model;
    if (*origin->maker) {
        if (model->language_model && language_model_made(model, origin))
            return language_model_of(model, error);
        const caption_model *maker = other_named(model, origin->maker);
        if (maker && maker->file.checksum == origin->checksum)
            return maker;
        error_set(error, CAPTION_BAD_INPUT,
                  "the grid was made by %s%s, which is not installed; name a model to decode it",
                  maker ? "another version of " : "", origin->maker);
        return NULL;
    }
    for (int rank = 0; !npy_has_shape(grid, model->grid) && ranked_model(rank); rank++) {
        const caption_model *other = other_named(model, ranked_model(rank));
        if (other && npy_has_shape(grid, other->grid))
            return other;
    }
    return model;
}

const caption_model *model_for_grid(const caption_model *model, const caption_grid *grid,
                                    caption_error *error) {
    grid_shape shape = grid->shape;
    npy_header described = {
        .rank = 3, .shape = {shape.rows, shape.columns, shape.channels}, .origin = grid->origin};
    const caption_model *maker = owner_of(model, &described, error);
    if (!maker || memcmp(&shape, &maker->grid, sizeof shape) == 0)
        return maker;
    error_set(error, CAPTION_BAD_INPUT,
              "the grid's shape is (%d, %d, %d), but this model needs (%d, %d, %d)", shape.rows,
              shape.columns, shape.channels, maker->grid.rows, maker->grid.columns,
              maker->grid.channels);
    return NULL;
}

const char *caption_grid_model(const caption_grid *grid, const caption_model *model) {
    const caption_model *maker = model_for_grid(model, grid, NULL);
    return maker ? maker->name : model->name;
}

caption_grid *caption_grid_open(const caption_model *model, const char *path,
                                caption_error *error) {
    size_t size;
    FILE *file = input_open(path, &size, CAPTION_BAD_INPUT, error);
    if (!file)
        return NULL;
    npy_header header = {0};
    const caption_model *maker = NULL;
    if (npy_read_header(file, &header, error))
        maker = owner_of(model, &header, error);
    caption_grid *grid = NULL;
    if (maker)
        grid = npy_read_grid(file, &header, maker->grid, error);
    fclose(file);
    return grid;
}

const caption_model *language_model_of(const caption_model *model, caption_error *error) {
    const caption_model *found = other_named(model, model->language_model);
    if (found && found->chat)
        return found;
    error_set(error, CAPTION_BAD_MODEL, "%.60s cannot be used as a language model; pull it again",
              model->language_model);
    return NULL;
}

caption_context *context_for(caption_context *context, const caption_model *other,
                             caption_error *error) {
    caption_context **own = &context->next;
    while (*own && (*own)->model != other)
        own = &(*own)->next;
    if (!*own)
        *own = caption_context_new(other, pool_size(context->machine.pool), error);
    return *own;
}

bool decode_with_owner(caption_context *context, const caption_model *maker,
                       const caption_grid *const *grids, int count, const caption_options *options,
                       caption_result **results, caption_error *error) {
    caption_context *own = context_for(context, maker, error);
    if (!own)
        return false;
    caption_options *own_options = caption_options_new(maker, error);
    if (!own_options)
        return false;
    caption_status status = options_copy(own_options, options, error);
    if (status == CAPTION_OK)
        status = caption_decode_batch(own, grids, count, own_options, results, error);
    caption_options_free(own_options);
    return status == CAPTION_OK;
}
