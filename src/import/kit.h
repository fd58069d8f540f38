/* A kit is a model file that lacks its published weights, and says where they are. */
#ifndef KIT_H
#define KIT_H

#include "import/hub.h"
#include "model/writer.h"

typedef struct {
    model_file file;
    hub_file weights;
    const char *sha256, *licence;
} kit;

/* `kit` starts zeroed, and its file is closed whether or not this succeeds. */
bool kit_open(kit *kit, const char *path, caption_error *error);
/* Whether the file at `path` is the sound model that this kit makes. */
bool kit_has_made(const kit *kit, const char *path);
/* The caller frees `writer` whether or not this succeeds. */
bool kit_convert(const kit *kit, FILE *weights, model_writer *writer, caption_error *error);

#endif
