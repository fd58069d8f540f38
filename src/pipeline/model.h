/* An open model: its file, and the parts that were read from it. */
#ifndef PIPELINE_MODEL_H
#define PIPELINE_MODEL_H

#include "check/kind.h"
#include "check/match.h"
#include "encoder/encoder.h"
#include "encoder/text_encoder.h"
#include "generate/chat.h"
#include "search/options.h"

typedef struct other_model other_model;

struct caption_model {
    model_file file;
    const char *name, *path;
    other_model **others; /* models that it opened to pass work on to */
    bool is_named;        /* so it decodes every grid itself, whichever model made it */
    /* A model reads either photos or sentences. */
    const encoder_spec *encoder;
    const text_encoder_spec *text_encoder;
    language source;
    grid_shape grid;
    language language;
    const decoder_spec *decoder; /* NULL in a model that only makes grids */
    const chat_spec *chat;       /* in place of those two, in a language model */
    const char *language_model;  /* for "auto", the one that it hands on to */
    uint64_t checksum;           /* its file's, or for "auto" of both */
    kind_probes probes;
    text_tower *text_tower; /* or NULL */
    match_rules match;
    arena arena;
};

bool model_reads_photos(const caption_model *model, caption_error *error);
bool model_can_caption(const caption_model *model, caption_error *error);
caption_options options_of(const caption_model *model);

#endif
