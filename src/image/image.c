#include "image/image.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SIDE = 1 << 20, TURN_TILE = 32 };

bool image_size_is_allowed(double width, double height, caption_error *error) {
    if (width < 1 || height < 1)
        return BAD_INPUT(error, "the image has no pixels");
    if (width * height > CAPTION_MAX_PIXELS)
        return BAD_INPUT(error, "%.0fx%.0f is over the limit of %d megapixels", width, height,
                         CAPTION_MAX_PIXELS / 1000000);
    if (MAX(width, height) > MAX_SIDE)
        return BAD_INPUT(error, "%.0fx%.0f is over the limit of %d pixels a side", width, height,
                         MAX_SIDE);
    return true;
}

caption_image *image_alloc(int width, int height, caption_error *error) {
    if (!image_size_is_allowed(width, height, error))
        return NULL;
    caption_image *image = malloc(sizeof *image + (size_t)width * height * 3 + 1);
    if (!image) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    *image = (caption_image){.width = width, .height = height};
    return image;
}

/* Tile by tile, because a quarter turn reads down the stored columns. */
static void gather(caption_image *image, const uint8_t *origin, ptrdiff_t across, ptrdiff_t down) {
    for (int left = 0; left < image->width; left += TURN_TILE)
        for (int y = 0; y < image->height; y++)
            for (int x = left; x < MIN(left + TURN_TILE, image->width); x++)
                memcpy(image->pixels + ((size_t)y * image->width + x) * 3,
                       origin + y * down + x * across, 3);
}

caption_image *image_upright(caption_image *stored, int orientation, caption_error *error) {
    if (orientation < 2 || orientation > 8)
        return stored;
    bool transposed = orientation >= 5;
    bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
    bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    ptrdiff_t pitch = (ptrdiff_t)stored->width * 3;
    ptrdiff_t x_step = from_right ? -3 : 3, y_step = from_bottom ? -pitch : pitch;
    const uint8_t *origin = stored->pixels + (from_right ? pitch - 3 : 0) +
                            (from_bottom ? pitch * (stored->height - 1) : 0);
    caption_image *image = transposed ? image_alloc(stored->height, stored->width, error)
                                      : image_alloc(stored->width, stored->height, error);
    if (image)
        gather(image, origin, transposed ? y_step : x_step, transposed ? x_step : y_step);
    free(stored);
    return image;
}

caption_image *image_turn(caption_image *image, int degrees, caption_error *error) {
    static const int ORIENTATIONS[] = {1, 6, 3, 8};
    return image_upright(image, ORIENTATIONS[degrees / 90], error);
}

caption_image *image_crop(const caption_image *image, int left, int top, int width, int height,
                          caption_error *error) {
    caption_image *part = image_alloc(width, height, error);
    for (size_t y = 0; part && y < (size_t)height; y++)
        memcpy(part->pixels + y * width * 3, image->pixels + ((top + y) * image->width + left) * 3,
               (size_t)width * 3);
    return part;
}

caption_image *caption_image_from_rgb(const uint8_t *pixels, int width, int height,
                                      caption_error *error) {
    caption_image *image = image_alloc(width, height, error);
    if (image)
        memcpy(image->pixels, pixels, (size_t)width * height * 3);
    return image;
}

bool image_can_grow(const caption_image *image, int min_side) {
    return image->file && image->min_side < min_side;
}

void caption_image_free(caption_image *image) {
    if (image)
        free(image->file);
    free(image);
}

int caption_image_width(const caption_image *image) {
    return image->width;
}

int caption_image_height(const caption_image *image) {
    return image->height;
}

const uint8_t *caption_image_pixels(const caption_image *image) {
    return image->pixels;
}

bool caption_image_is_reduced(const caption_image *image) {
    return image->is_reduced;
}

const char *caption_image_note(const caption_image *image) {
    return image->note;
}
