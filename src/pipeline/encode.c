#include "pipeline/encode.h"

#include "image/image.h"

#include <math.h>
#include <string.h>

/* Of a picture of the encoder's own size. Only a language model's grids are worth room in the
 * caller's cache. */
static caption_grid *run_encoder(caption_context *context, const caption_image *view,
                                 caption_error *error) {
    const grid_shape shape = context->model->grid;
    caption_cache *cache =
        context->model->chat && context->cache ? context->cache : context->repeats;
    size_t bytes = grid_length(shape) * sizeof(float);
    caption_grid *grid = grid_alloc(shape, error);
    if (!grid)
        return NULL;
    cache_key key = model_key(context);
    if (cache) {
        key = cache_key_after(key, view->pixels, (size_t)3 * view->width * view->height);
        if (cache_get(cache, key, grid->values, bytes))
            return grid_checked(grid, error);
    }
    const float *values = context->encoder->run(context->encoder, view->pixels);
    if (!values) {
        caption_grid_free(grid);
        (void)PACER_STOPPED(error);
        return NULL;
    }
    memcpy(grid->values, values, bytes);
    if (cache)
        cache_put(cache, key, values, bytes);
    return grid_checked(grid, error);
}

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
    caption_grid *grid = run_encoder(context, resized, error);
    if (grid)
        grid_set_origin(grid, model->name, model->file.checksum, image_is_blank(resized));
    caption_image_free(resized);
    return grid;
}

static caption_image *crop_region(const caption_image *image, const float region[4],
                                  caption_error *error) {
    int left = MIN((int)lrintf(region[0] * (float)image->width), image->width - 1);
    int top = MIN((int)lrintf(region[1] * (float)image->height), image->height - 1);
    int width = MAX(1, (int)lrintf(region[2] * (float)image->width));
    int height = MAX(1, (int)lrintf(region[3] * (float)image->height));
    return image_crop(image, left, top, MIN(width, image->width - left),
                      MIN(height, image->height - top), error);
}

static bool encode_tile(caption_context *context, const caption_image *sheet, int row, int column,
                        float *tokens, caption_error *error) {
    const photo_format *view = &context->model->encoder->photo;
    caption_image *tile = image_crop(sheet, column * view->columns, row * view->rows, view->columns,
                                     view->rows, error);
    if (!tile)
        return false;
    caption_grid *patches = run_encoder(context, tile, error);
    caption_image_free(tile);
    if (!patches)
        return false;
    bool is_connected =
        llama_connect(context->model->chat->llama, &context->machine, patches->values, tokens);
    caption_grid_free(patches);
    if (!is_connected)
        return OUT_OF_MEMORY(error);
    return true;
}

/* `count` tiles along the longer side, and as many along the other as cover it. */
static bool add_tiles(caption_context *context, const caption_image *image, int count,
                      picture_tiles *tiles, arena *arena, caption_error *error) {
    const photo_format *view = &context->model->encoder->photo;
    const llama_spec *llama = context->model->chat->llama;
    int longer = MAX(image->width, image->height);
    int rows = divide_up(count * image->height, longer),
        columns = divide_up(count * image->width, longer);
    size_t length = (size_t)llama->image_tokens * llama->shape.width;
    float *tokens = new_rows(arena, (size_t)rows * columns, length);
    if (!tokens)
        return OUT_OF_MEMORY(error);
    *tiles = (picture_tiles){rows, columns, tokens};
    caption_image *sheet = image_resize(image, columns * view->columns, rows * view->rows,
                                        view->filter, &context->machine, error);
    bool encoded = sheet != NULL;
    for (int tile = 0; encoded && tile < rows * columns; tile++)
        encoded = encode_tile(context, sheet, tile / columns, tile % columns,
                              tokens + tile * length, error);
    caption_image_free(sheet);
    return encoded;
}

static caption_grid *encode_views(caption_context *context, const caption_image *image,
                                  const caption_options *options, picture_views *views,
                                  arena *arena, caption_error *error) {
    caption_image *part = NULL;
    if (options->cell_bias) {
        part = crop_region(image, options->region, error);
        if (!part)
            return NULL;
        memcpy(views->crop, options->region, sizeof views->crop);
        image = part;
    }
    caption_grid *grid = caption_encode(context, image, error);
    bool is_encoded = grid != NULL;
    if (is_encoded && options->tiles > 1)
        is_encoded = add_tiles(context, image, options->tiles, &views->tiles, arena, error);
    caption_image_free(part);
    if (!is_encoded) {
        caption_grid_free(grid);
        return NULL;
    }
    views->grid = grid;
    return grid;
}

void show_to_language_model(picture *picture, const caption_image *image) {
    attempt *language = &picture->language;
    caption_grid_free(language->own_grid);
    language->own_grid = encode_views(language->context, image, language->options, &picture->views,
                                      &picture->arena, picture->error);
    language->grid = language->own_grid;
}
