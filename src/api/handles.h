/* What the public header's models and contexts hold. */
#ifndef HANDLES_H
#define HANDLES_H

#include "check/text_detector.h"
#include "encoder/encoder.h"
#include "encoder/text_encoder.h"
#include "generate/generate.h"
#include "search/beam.h"

typedef struct other_model other_model;

struct caption_model {
    model_file file;
    const char *name;
    other_model **others; /* the makers of grids that it was given; NULL if it was named */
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
    text_detector text_detector; /* for "auto" */
    doubt_rules doubt;
    arena arena;
};

struct caption_context {
    const caption_model *model;
    machine machine;
    encoder *encoder;
    text_encoder *text_encoder;
    beam_search *search;
    caption_context *next; /* for those other models, each made on first need */
    arena arena;
};

bool model_reads_photos(const caption_model *model, caption_error *error);
bool model_can_caption(const caption_model *model, caption_error *error);

/* The model that decodes this grid, or NULL if none can. See grid_owner.c. */
const caption_model *model_for_grid(const caption_model *model, const caption_grid *grid,
                                    caption_error *error);
bool decode_with_owner(caption_context *context, const caption_model *maker,
                       const caption_grid *const *grids, int count, const caption_options *options,
                       caption_result **results, caption_error *error);
/* For "auto"; it is opened on first need. */
const caption_model *language_model_of(const caption_model *model, caption_error *error);
/* One for another model, made on first need and kept with `context`. */
caption_context *context_for(caption_context *context, const caption_model *other,
                             caption_error *error);
void free_other_models(other_model *list);

/* caption_encode_for, of a language model and of "auto". */
caption_grid *encode_views(caption_context *context, const caption_image *image,
                           const caption_options *options, caption_error *error);
caption_grid *encode_automatically(caption_context *context, const caption_image *image,
                                   const caption_options *options, caption_error *error);
caption_options options_of(const caption_model *model);

#endif
