/* Translation is captioning whose grid is a sentence: one search, and the same decoder. */
#include "api/passages.h"
#include "pipeline/context.h"
#include "search/result.h"

#include <math.h>
#include <stdlib.h>

static bool search_sentence(caption_context *context, const given_words *source,
                            caption_options *options, caption_result **result,
                            caption_error *error) {
    caption_grid *grid = grid_alloc(context->model->grid, error);
    if (!grid)
        return false;
    float bias[SOURCE_TOKENS];
    for (int i = 0; i < SOURCE_TOKENS; i++)
        bias[i] = i < source->count ? 0 : -INFINITY;
    options->cell_bias = bias;
    options->source = source;
    /* Far more words than the source has are a loop. */
    options->max_words = MIN(options_max_words(options), 2 * source->word_count + 4);
    text_encoder_run(context->text_encoder, source->tokens, source->count, grid->values);
    bool found =
        beam_search_run(context->search, (const caption_grid *[]){grid}, 1, options, result, error);
    options->cell_bias = NULL;
    free(grid);
    return found;
}

static bool read_source(caption_options *source, const char *text, caption_error *error) {
    caption_status status = caption_options_set_explain(source, text, error);
    if (status == CAPTION_BAD_OPTION && error)
        error->status = CAPTION_BAD_INPUT;
    return status == CAPTION_OK;
}

/* The model's own translation of every word. `source` is left holding the text's words. */
static caption_result *make_draft(caption_context *context, const char *text, int beam,
                                  caption_options *source, caption_error *error) {
    const caption_model *model = context->model;
    caption_options target = default_options(&model->language, model->grid);
    if (!read_source(source, text, error))
        return NULL;
    if (caption_options_set_beam(&target, beam, error) != CAPTION_OK)
        return NULL;
    caption_result *draft = NULL;
    if (search_sentence(context, &source->given, &target, &draft, error))
        return draft;
    caption_result_free(draft);
    return NULL;
}

/* It ends, because each further round uses up a stand-in. `draft` stays NULL if no word is left. */
static bool translate_around(caption_context *context, passages *kept, int beam,
                             caption_options *source, caption_result **draft,
                             caption_error *error) {
    for (;;) {
        const char *mask = passages_mask(kept, &source->arena);
        if (!mask)
            return OUT_OF_MEMORY(error);
        if (!*mask)
            return true;
        *draft = make_draft(context, mask, beam, source, error);
        if (!*draft)
            return false;
        if (passages_place(kept, caption_result_sentence(*draft, 0)))
            return true;
        caption_result_free(*draft);
        *draft = NULL;
    }
}

static caption_result *translate_keeping(caption_context *context, passages *kept, int beam,
                                         caption_options *source, caption_error *error) {
    caption_result *draft = NULL;
    if (!translate_around(context, kept, beam, source, &draft, error))
        return NULL;
    const caption_sentence *sentence = draft ? caption_result_sentence(draft, 0) : NULL;
    caption_result *result = result_new();
    if (!result || !passages_restore(kept, sentence, result)) {
        (void)OUT_OF_MEMORY(error);
        caption_result_free(result);
        result = NULL;
    }
    caption_result_free(draft);
    return result;
}

static caption_result *translate(caption_context *context, const char *text, int beam,
                                 caption_options *source, caption_error *error) {
    caption_result *draft = make_draft(context, text, beam, source, error);
    if (!draft)
        return NULL;
    passages kept;
    passages_find(&kept, source->language, &source->given, caption_result_sentence(draft, 0));
    if (kept.count == 0)
        return draft;
    caption_result_free(draft);
    return translate_keeping(context, &kept, beam, source, error);
}

caption_result *caption_translate(caption_context *context, const char *text, int beam,
                                  caption_error *error) {
    const caption_model *model = context->model;
    if (!model->text_encoder) {
        error_set(error, CAPTION_BAD_MODEL, "the model captions photos, and cannot translate");
        return NULL;
    }
    caption_options source = default_options(&model->source, model->grid);
    caption_result *result = translate(context, text, beam, &source, error);
    arena_free(&source.arena);
    return result;
}

static bool add_translations(caption_context *context, const caption_result *captions, int count,
                             caption_result *result, caption_error *error) {
    const caption_sentence *caption;
    for (int i = 0; i < count && (caption = caption_result_sentence(captions, i)); i++) {
        caption_result *own =
            caption_translate(context, caption->text, CAPTION_DEFAULT_BEAM, error);
        if (!own)
            return false;
        bool added = result_add_aligned(result, caption_result_sentence(own, 0), caption);
        caption_result_free(own);
        if (!added)
            return OUT_OF_MEMORY(error);
    }
    const caption_tag *tag;
    for (int i = 0; (tag = caption_result_tag(captions, i)); i++)
        if (!result_add_tag(result, i, tag->text, tag->probability))
            return OUT_OF_MEMORY(error);
    const caption_reading *print = caption_result_reading(captions);
    if (print && !result_set_reading(result, print))
        return OUT_OF_MEMORY(error);
    const char *warning = caption_result_warning(captions);
    if (warning && !result_set_warning(result, warning))
        return OUT_OF_MEMORY(error);
    result_set_doubt(result, caption_result_doubt(captions));
    result_set_match(result, caption_result_match(captions));
    return true;
}

caption_result *caption_translate_result(caption_context *context, const caption_result *captions,
                                         int count, caption_error *error) {
    caption_result *result = result_new();
    if (!result) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    if (!add_translations(context, captions, MAX(count, 1), result, error)) {
        caption_result_free(result);
        return NULL;
    }
    return result;
}
