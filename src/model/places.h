/* Where models and kits are installed, and which is used when none is named. A `path` has room for
 * LONGEST_PATH bytes. */
#ifndef PLACES_H
#define PLACES_H

#include "base/base.h"

#define MODEL_SUFFIX ".cap"
#define KIT_SUFFIX ".kit"
#define CACHED_MODELS "caption/models"

/* The captioners that serve when none is named, the best first, and NULL after the last. */
const char *ranked_model(int rank);

#define AUTO_MODEL "auto"
/* The two models behind "auto", or behind "auto:QUICK+LANGUAGE". */
typedef struct {
    char quick[101], language_model[101];
} model_pair;

bool names_a_pair(const char *name);
bool find_pair(const char *name, model_pair *pair, caption_error *error);

/* These look only where models are installed, whatever the working directory holds. */
bool find_installed(const char *name, const char *suffix, char *path);
void list_installed(const char *suffix, caption_model_visitor *visit, void *data);
bool model_find(const char *name, char *path, caption_error *error);

/* Takes a file's path, a model's name, or NULL. */
bool model_locate(const char *name_or_path, char *path, caption_error *error);

#endif
