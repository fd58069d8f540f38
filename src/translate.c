/* Translation is captioning whose grid is a sentence: one search, and the same decoder. */
#include "handles.h"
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

caption_result *caption_translate(caption_context *context, const char *text, int beam,
                                  caption_error *error) {
    const caption_model *model = context->model;
    if (!model->text_encoder) {
        error_set(error, CAPTION_BAD_MODEL, "the model captions photos, and cannot translate");
        return NULL;
    }
    caption_error fault = {0};
    caption_options source = default_options(&model->source, model->grid);
    caption_options target = default_options(&model->language, model->grid);
    caption_result *result = NULL;
    if (caption_options_set_explain(&source, text, &fault) == CAPTION_BAD_OPTION)
        fault.status = CAPTION_BAD_INPUT;
    if (fault.status != CAPTION_OK || caption_options_set_beam(&target, beam, &fault) ||
        !search_sentence(context, &source.given, &target, &result, &fault)) {
        caption_result_free(result);
        result = NULL;
        error_set(error, fault.status, "%s", fault.message);
    }
    arena_free(&source.arena);
    return result;
}

caption_result *caption_translate_result(caption_context *context, const caption_result *captions,
                                         int count, caption_error *error) {
    caption_result *result = result_new();
    bool going = result || OUT_OF_MEMORY(error);
    const caption_sentence *caption;
    for (int i = 0; going && i < MAX(count, 1) && (caption = caption_result_sentence(captions, i));
         i++) {
        caption_result *own =
            caption_translate(context, caption->text, CAPTION_DEFAULT_BEAM, error);
        going = own && (result_add_aligned(result, caption_result_sentence(own, 0), caption) ||
                        OUT_OF_MEMORY(error));
        caption_result_free(own);
    }
    const caption_tag *tag;
    for (int i = 0; going && (tag = caption_result_tag(captions, i)); i++)
        going = result_add_tag(result, i, tag->text, tag->probability) || OUT_OF_MEMORY(error);
    if (going) {
        result_set_doubt(result, caption_result_doubt(captions));
        return result;
    }
    caption_result_free(result);
    return NULL;
}
