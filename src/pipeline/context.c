#include "pipeline/context.h"

#include "platform/cores.h"

#include <stdlib.h>

int caption_available_cores(void) {
    int cores = available_cores();
    return MIN(cores, CAPTION_MAX_THREADS);
}

static bool set_up_context(caption_context *context, int threads, caption_error *error) {
    const caption_model *model = context->model;
    machine *machine = &context->machine;
    if (threads < 0 || threads > CAPTION_MAX_THREADS)
        return FAIL(error, CAPTION_BAD_OPTION, "threads must be from 0 to %d", CAPTION_MAX_THREADS);
    machine->kernels = kernels_choose(error);
    if (!machine->kernels)
        return false;
    machine->pool = pool_new(threads > 0 ? threads : caption_available_cores());
    if (!machine->pool)
        return OUT_OF_MEMORY(error);
    if (model->text_encoder)
        context->text_encoder = text_encoder_new(model->text_encoder, machine, &context->arena);
    else
        context->encoder = model->encoder->new_encoder(model->encoder, machine, &context->arena);
    if (model->decoder)
        context->search = beam_search_new(model->decoder, machine, &context->arena);
    if (context->arena.failed)
        return OUT_OF_MEMORY(error);
    return true;
}

caption_context *caption_context_new(const caption_model *model, int threads,
                                     caption_error *error) {
    caption_context *context = calloc(1, sizeof *context);
    if (!context) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    context->model = model;
    if (set_up_context(context, threads, error))
        return context;
    caption_context_free(context);
    return NULL;
}

caption_context *context_for(caption_context *context, const caption_model *model,
                             caption_error *error) {
    if (context->model == model)
        return context;
    caption_context **link = &context->next;
    while (*link && (*link)->model != model)
        link = &(*link)->next;
    if (*link)
        return *link;
    *link = caption_context_new(model, pool_size(context->machine.pool), error);
    caption_context_set_pacer(*link, context->pacer, context->pacer_data);
    caption_context_set_cache(*link, context->cache);
    set_repeats(*link, context->repeats);
    caption_context_set_batcher(*link, context->batcher);
    return *link;
}

static int ask_pacer(void *data) {
    const caption_context *context = data;
    return context->pacer(context->model->chat != NULL, context->pacer_data);
}

void caption_context_set_pacer(caption_context *context, caption_pacer *pacer, void *data) {
    for (; context; context = context->next) {
        context->pacer = pacer;
        context->pacer_data = data;
        pool_set_pacer(context->machine.pool, pacer ? ask_pacer : NULL, context);
    }
}

void caption_context_set_cache(caption_context *context, caption_cache *cache) {
    for (; context; context = context->next)
        context->cache = cache;
}

void set_repeats(caption_context *context, caption_cache *repeats) {
    for (; context; context = context->next)
        context->repeats = repeats;
}

void caption_context_set_batcher(caption_context *context, caption_batcher *batcher) {
    for (; context; context = context->next)
        context->batcher = batcher;
}

cache_key model_key(const caption_context *context) {
    return (cache_key){{context->model->file.checksum}};
}

void caption_context_free(caption_context *context) {
    for (caption_context *next; context; context = next) {
        next = context->next;
        pool_free(context->machine.pool);
        arena_free(&context->arena);
        free(context);
    }
}

const char *caption_context_kernels(const caption_context *context) {
    return context->machine.kernels->name;
}
