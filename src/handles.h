/* What the public header's models and contexts hold. */
#ifndef HANDLES_H
#define HANDLES_H

#include "encoder/encoder.h"
#include "encoder/text_encoder.h"
#include "search/beam.h"

struct caption_model {
    model_file file;
    const char *name;
    bool takes_former_grids; /* it was opened without a name */
    /* A model reads either photos or sentences. */
    const encoder_spec *encoder;
    const text_encoder_spec *text_encoder;
    language source;
    grid_shape grid;
    language language;
    const decoder_spec *decoder; /* NULL in a model that only makes grids */
    arena arena;
};

struct caption_context {
    const caption_model *model;
    machine machine;
    encoder *encoder;
    text_encoder *text_encoder;
    beam_search *search;
    caption_model *former_model; /* these two are made on first need */
    caption_context *former;
    arena arena;
};

/* Grids that the former default model made stay usable for callers who name no model. */
static const grid_shape FORMER_GRID = {14, 14, 512};
caption_result *decode_with_former(caption_context *context, const caption_grid *grid,
                                   const caption_options *options, caption_error *error);

#endif
