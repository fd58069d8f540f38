/* When no model was named, a grid goes on with the model that made it. A grid that does not say
 * which that was goes to the best installed model that takes its shape. */
#include "pipeline/grid_owner.h"

#include "base/input.h"
#include "encoder/npy.h"
#include "model/places.h"
#include "platform/names.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct other_model {
    caption_model *model;
    char path[LONGEST_PATH];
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

/* A captioner, opened on first need and kept with `model`; or NULL. */
static const caption_model *other_at(const caption_model *model, const char *path) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const other_model *known = *model->others;
    while (known && strcmp(known->path, path) != 0)
        known = known->next;
    const caption_model *found = known ? known->model : add_other(model->others, path);
    pthread_mutex_unlock(&lock);
    return found && model_can_caption(found, NULL) ? found : NULL;
}

static const caption_model *other_named(const caption_model *model, const char *name) {
    char path[LONGEST_PATH];
    if (path_name(name) != name || !find_installed(name, MODEL_SUFFIX, path))
        return NULL;
    return other_at(model, path);
}

/* A model that was renamed since it was made is not found by the name in its grids. */
static bool language_model_made(const caption_model *model, const grid_origin *origin) {
    return origin->checksum == (model->checksum ^ model->file.checksum);
}

static const caption_model *owner_of(const caption_model *model, const npy_header *grid,
                                     caption_error *error) {
    const grid_origin *origin = &grid->origin;
    if (model->is_named || origin->checksum == model->file.checksum)
        return model;
    if (*origin->maker) {
        if (model->language_model && language_model_made(model, origin))
            return language_model_of(model, error);
        const caption_model *owner = other_named(model, origin->maker);
        if (owner && owner->file.checksum == origin->checksum)
            return owner;
        error_set(error, CAPTION_BAD_INPUT,
                  "the grid was made by %s%s, which is not installed; name a model to decode it",
                  owner ? "another version of " : "", origin->maker);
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
    const caption_model *owner = owner_of(model, &described, error);
    if (!owner || memcmp(&shape, &owner->grid, sizeof shape) == 0)
        return owner;
    error_set(error, CAPTION_BAD_INPUT,
              "the grid's shape is (%d, %d, %d), but this model needs (%d, %d, %d)", shape.rows,
              shape.columns, shape.channels, owner->grid.rows, owner->grid.columns,
              owner->grid.channels);
    return NULL;
}

const char *caption_grid_model(const caption_grid *grid, const caption_model *model) {
    const caption_model *owner = model_for_grid(model, grid, NULL);
    return owner ? owner->name : model->name;
}

caption_grid *caption_grid_open(const caption_model *model, const char *path,
                                caption_error *error) {
    size_t size;
    FILE *file = input_open(path, &size, CAPTION_BAD_INPUT, error);
    if (!file)
        return NULL;
    npy_header header = {0};
    const caption_model *owner = NULL;
    if (npy_read_header(file, &header, error))
        owner = owner_of(model, &header, error);
    caption_grid *grid = NULL;
    if (owner)
        grid = npy_read_grid(file, &header, owner->grid, error);
    fclose(file);
    return grid;
}

const caption_model *checking_model_of(const caption_model *model) {
    if (!model->encoder)
        return NULL;
    if (model->text_tower)
        return model;
    const caption_model *found = other_named(model, CAPTION_CHECKING_MODEL);
    return found && found->text_tower ? found : NULL;
}

const caption_model *quick_model_of(const caption_model *model) {
    return other_at(model, model->path);
}

const caption_model *language_model_of(const caption_model *model, caption_error *error) {
    const caption_model *found = other_named(model, model->language_model);
    if (found && found->chat)
        return found;
    error_set(error, CAPTION_BAD_MODEL, "%.60s cannot be used as a language model; pull it again",
              model->language_model);
    return NULL;
}
