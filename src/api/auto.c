/* "auto" spends time where a picture needs it (after Graves 2016): a quick captioner goes first,
 * and hands on to a language model what it is not good at. */
#include "api/handles.h"
#include "search/result.h"

#include <stdio.h>
#include <string.h>

static bool needs_language_model(const caption_context *context, const caption_options *options,
                                 const caption_grid *grid, const caption_result *quick) {
    if (options_need_prose(options))
        return true;
    if (options->beam_is_chosen || grid->origin.is_blank)
        return false;
    if (caption_result_doubt(quick) || result_kind(quick))
        return true;
    return shows_text(&context->model->text_detector, context->machine.kernels, grid->values);
}

static const char *kept_with(caption_grid *grid, const char *first, const char *second) {
    size_t size = strlen(first) + strlen(second) + 1;
    char *text = arena_alloc(&grid->extras, size, 1);
    if (text)
        snprintf(text, size, "%s%s", first, second);
    return text;
}

/* The language model has no tags of its own, and is less sure of what kind of picture it sees. */
static bool hand_on(const caption_result *quick, caption_grid *grid) {
    caption_tag *tags = arena_alloc(&grid->extras, MOST_TAGS, sizeof *tags);
    const caption_tag *tag;
    for (int i = 0; tags && (tag = caption_result_tag(quick, i)); i++)
        tags[grid->tag_count++] = (caption_tag){kept_with(grid, "", tag->text), tag->probability};
    grid->tags = tags;
    const memory_name *kind = result_kind(quick);
    if (kind)
        grid->opening = kept_with(grid, kind->takes_an ? "An " : "A ", kind->singular);
    return !grid->extras.failed;
}

static caption_grid *escalate(caption_context *context, const caption_image *image,
                              const caption_options *options, const caption_result *quick,
                              caption_error *error) {
    const caption_model *writer = language_model_of(context->model, error);
    caption_context *writing = writer ? context_for(context, writer, error) : NULL;
    if (!writing)
        return NULL;
    caption_grid *grid = encode_views(writing, image, options, error);
    if (grid && !hand_on(quick, grid)) {
        (void)OUT_OF_MEMORY(error);
        caption_grid_free(grid);
        return NULL;
    }
    return grid;
}

caption_grid *encode_automatically(caption_context *context, const caption_image *image,
                                   const caption_options *options, caption_error *error) {
    caption_grid *grid = caption_encode(context, image, error);
    if (!grid)
        return NULL;
    /* Words that the caller gives say nothing of the picture, so only the region counts here. */
    caption_options plain = default_options(options->language, options->grid);
    plain.cell_bias = options->cell_bias;
    plain.banned = options->banned;
    plain.banned_words = options->banned_words;
    caption_result *quick = caption_decode(context, grid, &plain, error);
    if (!quick || needs_language_model(context, options, grid, quick)) {
        caption_grid_free(grid);
        grid = quick ? escalate(context, image, options, quick, error) : NULL;
    }
    caption_result_free(quick);
    return grid;
}
