/* The models that were installed when the server started. A request picks one by name, so it can
 * never lead to a file of its own choosing. */
#ifndef CATALOGUE_H
#define CATALOGUE_H

#include "serve/request.h"

#include <pthread.h>

typedef struct {
    char *name, *path;
    bool follows_prompts;
    uint64_t checksum, bytes;
    time_t modified;
    caption_model *_Atomic model; /* NULL until it is first needed */
} served_model;

typedef struct {
    served_model *models; /* the default first */
    int count;
    pthread_mutex_t opening;
} catalogue;

/* `preferred` is a name or a file, or NULL for the best that is installed. */
bool catalogue_init(catalogue *catalogue, const char *preferred, caption_error *error);
served_model *catalogue_find(catalogue *catalogue, const char *name, refusal *refusal);
bool catalogue_open(catalogue *catalogue, served_model *model, refusal *refusal);
void catalogue_free(catalogue *catalogue);

#endif
