/* A kit is a model file that lacks its published weights, and says where they are. */
#ifndef KIT_H
#define KIT_H

#include "import/hub.h"
#include "model/writer.h"

typedef enum { FAMILY_SIGLIP, FAMILY_SIGLIP2, FAMILY_SMOLVLM } family;
/* SigLIP has only the first, and SigLIP 2 the first two. */
enum { KIT_WEIGHTS, KIT_TOKENIZER, KIT_CONFIG, MOST_KIT_FILES };

typedef struct {
    model_file file;
    family family;
    int count;
    hub_file published[MOST_KIT_FILES];
    const char *licence;
} kit;

typedef struct {
    FILE *streams[MOST_KIT_FILES];
    size_t sizes[MOST_KIT_FILES];
    bool is_fine_tune; /* they are not the published files */
} kit_inputs;

/* `kit` starts zeroed, and its file is closed whether or not these succeed. */
bool kit_open(kit *kit, const char *path, caption_error *error);
/* Opens the installed kit that suits the fine-tune in `folder`. */
bool kit_open_for(kit *kit, const char *folder, caption_error *error);
/* Whether the file at `path` is the sound model that this kit makes of the published files. */
bool kit_has_made(const kit *kit, const char *path);
/* The caller frees `writer` whether or not this succeeds. */
bool kit_convert(const kit *kit, const kit_inputs *inputs, const char *name, model_writer *writer,
                 caption_error *error);

#endif
