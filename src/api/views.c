/* What a language model is shown of a photo: the whole of it or a region, and perhaps tiles too. */
#include "api/handles.h"
#include "image/image.h"

#include <math.h>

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
    const float *patches = context->encoder->run(context->encoder, tile->pixels);
    caption_image_free(tile);
    if (!llama_connect(context->model->chat->llama, &context->machine, patches, tokens))
        return OUT_OF_MEMORY(error);
    return true;
}

/* `count` tiles along the longer side, and as many along the other as cover it. */
static bool add_tiles(caption_context *context, const caption_image *image, int count,
                      caption_grid *grid, caption_error *error) {
    const photo_format *view = &context->model->encoder->photo;
    const llama_spec *llama = context->model->chat->llama;
    int longer = MAX(image->width, image->height);
    int rows = divide_up(count * image->height, longer),
        columns = divide_up(count * image->width, longer);
    size_t length = (size_t)llama->image_tokens * llama->shape.width;
    float *tokens = new_rows(&grid->extras, (size_t)rows * columns, length);
    if (!tokens)
        return OUT_OF_MEMORY(error);
    grid->tiles = (grid_tiles){rows, columns, tokens};
    caption_image *sheet = image_resize(image, columns * view->columns, rows * view->rows,
                                        view->filter, &context->machine, error);
    bool encoded = sheet != NULL;
    for (int tile = 0; encoded && tile < rows * columns; tile++)
        encoded = encode_tile(context, sheet, tile / columns, tile % columns,
                              tokens + tile * length, error);
    caption_image_free(sheet);
    return encoded;
}

static caption_grid *encode_whole(caption_context *context, const caption_image *image, int tiles,
                                  caption_error *error) {
    caption_grid *grid = caption_encode(context, image, error);
    if (grid && tiles > 1 && !add_tiles(context, image, tiles, grid, error)) {
        caption_grid_free(grid);
        return NULL;
    }
    return grid;
}

caption_grid *encode_views(caption_context *context, const caption_image *image,
                           const caption_options *options, caption_error *error) {
    if (!options->cell_bias)
        return encode_whole(context, image, options->tiles, error);
    caption_image *part = crop_region(image, options->region, error);
    if (!part)
        return NULL;
    caption_grid *grid = encode_whole(context, part, options->tiles, error);
    caption_image_free(part);
    for (int i = 0; grid && i < COUNT_OF(grid->crop); i++)
        grid->crop[i] = options->region[i];
    return grid;
}
