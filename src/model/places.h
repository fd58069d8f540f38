/* Where models and kits are installed, and which is used when none is named. A `path` has room for
 * PATH_MAX bytes. */
#ifndef PLACES_H
#define PLACES_H

#include "base/base.h"

#define MODEL_SUFFIX ".cap"
#define KIT_SUFFIX ".kit"
#define CACHED_MODELS "caption/models"

/* The captioners that serve when none is named, the best first, and NULL after the last. */
const char *ranked_model(int rank);

/* These look only where models are installed, whatever the working directory holds. */
bool find_installed(const char *name, const char *suffix, char *path);
void list_installed(const char *suffix, caption_model_visitor *visit, void *data);
bool model_find(const char *name, char *path, caption_error *error);

/* Takes a file's path, a model's name, or NULL. */
bool model_locate(const char *name_or_path, char *path, caption_error *error);

#endif
