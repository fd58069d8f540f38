/* The threads and buffers that one caller runs a model with. */
#ifndef PIPELINE_CONTEXT_H
#define PIPELINE_CONTEXT_H

#include "generate/cache.h"
#include "pipeline/model.h"
#include "search/beam.h"

struct caption_context {
    const caption_model *model;
    machine machine;
    encoder *encoder;
    text_encoder *text_encoder;
    beam_search *search;
    matcher *matcher; /* made on first need */
    caption_pacer *pacer;
    void *pacer_data;
    caption_cache *cache;
    caption_cache *repeats; /* while a batch shows one picture several times */
    caption_batcher *batcher;
    caption_context *next; /* for the model's others */
    arena arena;
};

/* `context` itself if it is the model's. Another is made on first need, and kept with it. */
caption_context *context_for(caption_context *context, const caption_model *model,
                             caption_error *error);
void set_repeats(caption_context *context, caption_cache *repeats);
/* Starts the key of all that its model puts in a cache. */
cache_key model_key(const caption_context *context);

#endif
