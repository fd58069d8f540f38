/* A photo's way through the library: image, grid, search, result. */
#include "api/handles.h"
#include "image/image.h"

caption_grid *caption_encode(caption_context *context, const caption_image *image,
                             caption_error *error) {
    const caption_model *model = context->model;
    if (!model_reads_photos(model, error))
        return NULL;
    const photo_format *input = &model->encoder->photo;
    caption_image *resized =
        image_resize(image, input->columns, input->rows, input->filter, &context->machine, error);
    if (!resized)
        return NULL;
    const float *values = context->encoder->run(context->encoder, resized->pixels);
    caption_grid *grid = caption_grid_new(values, model->grid.rows, model->grid.columns,
                                          model->grid.channels, error);
    if (grid)
        grid_set_origin(grid, model->name, model->file.checksum, image_is_blank(resized));
    caption_image_free(resized);
    return grid;
}

static bool suits_model(const caption_model *model, const caption_options *options,
                        caption_error *error) {
    if (options->language != &model->language)
        return FAIL(error, CAPTION_BAD_OPTION, "the options were made for another model");
    return model_can_caption(model, error);
}

caption_grid *caption_encode_for(caption_context *context, const caption_image *image,
                                 const caption_options *options, caption_error *error) {
    const caption_model *model = context->model;
    const caption_options defaults = options_of(model);
    if (!options)
        options = &defaults;
    if (!suits_model(model, options, error))
        return NULL;
    if (model->language_model)
        return encode_automatically(context, image, options, error);
    if (model->chat)
        return encode_views(context, image, options, error);
    return caption_encode(context, image, error);
}

static bool write_about(caption_context *context, const caption_grid *const *grids, int count,
                        const caption_options *options, caption_result **results,
                        caption_error *error) {
    for (int i = 0; i < count; i++) {
        bool lacks_region = options->cell_bias && grids[i]->crop[2] == 0;
        if (lacks_region || (options->tiles > 1 && grids[i]->tiles.rows == 0))
            return FAIL(error, CAPTION_BAD_OPTION,
                        "a language model needs the photo for a region or tiles, and this grid has "
                        "neither");
    }
    return generate(context->model->chat, &context->machine, grids, count, options, results, error);
}

static bool decode_own(caption_context *context, const caption_grid *const *grids, int count,
                       const caption_options *options, caption_result **results,
                       caption_error *error) {
    if (context->model->chat)
        return write_about(context, grids, count, options, results, error);
    if (options_need_prose(options))
        return FAIL(
            error, CAPTION_BAD_OPTION,
            "%.60s made this grid, and writes only short captions; smolvlm-256m needs the photo",
            context->model->name);
    return beam_search_run(context->search, grids, count, options, results, error);
}

/* Each run of one model's grids is searched together. */
static bool search_grids(caption_context *context, const caption_grid *const *grids, int count,
                         const caption_options *options, caption_result **results,
                         caption_error *error) {
    for (int first = 0, end; first < count; first = end) {
        const caption_model *maker = model_for_grid(context->model, grids[first], error);
        if (!maker)
            return false;
        end = first + 1;
        while (end < count && model_for_grid(context->model, grids[end], NULL) == maker)
            end++;
        bool is_decoded =
            maker == context->model
                ? decode_own(context, grids + first, end - first, options, results + first, error)
                : decode_with_owner(context, maker, grids + first, end - first, options,
                                    results + first, error);
        if (!is_decoded)
            return false;
    }
    return true;
}

caption_status caption_decode_batch(caption_context *context, const caption_grid *const *grids,
                                    int count, const caption_options *options,
                                    caption_result **results, caption_error *error) {
    const caption_options defaults = options_of(context->model);
    caption_error unread;
    if (!error)
        error = &unread;
    if (!options)
        options = &defaults;
    for (int i = 0; i < count; i++)
        results[i] = NULL;
    if (!suits_model(context->model, options, error))
        return error->status;
    if (search_grids(context, grids, count, options, results, error))
        return CAPTION_OK;
    for (int i = 0; i < count; i++) {
        caption_result_free(results[i]);
        results[i] = NULL;
    }
    return error->status;
}

caption_result *caption_decode(caption_context *context, const caption_grid *grid,
                               const caption_options *options, caption_error *error) {
    caption_result *result;
    caption_decode_batch(context, &grid, 1, options, &result, error);
    return result;
}

caption_result *caption_describe(caption_context *context, const caption_image *image,
                                 const caption_options *options, caption_error *error) {
    caption_grid *grid = caption_encode_for(context, image, options, error);
    if (!grid)
        return NULL;
    caption_result *result = caption_decode(context, grid, options, error);
    caption_grid_free(grid);
    return result;
}
