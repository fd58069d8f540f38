/* Takes pixels as a caller's camera, screen or image library holds them. */
#include "image/raster.h"

#include <stdlib.h>

enum { NO_ALPHA = -1 };

/* Where each channel lies in a pixel. */
typedef struct {
    int bytes, colours[3], alpha;
} pixel_order;

static const pixel_order ORDERS[] = {
    [CAPTION_PIXELS_RGB] = {3, {0, 1, 2}, NO_ALPHA},
    [CAPTION_PIXELS_BGR] = {3, {2, 1, 0}, NO_ALPHA},
    [CAPTION_PIXELS_RGBA] = {4, {0, 1, 2}, 3},
    [CAPTION_PIXELS_BGRA] = {4, {2, 1, 0}, 3},
    [CAPTION_PIXELS_GRAY] = {1, {0, 0, 0}, NO_ALPHA},
};

static bool fill(caption_image *image, const uint8_t *pixels, size_t stride,
                 const pixel_order *order, caption_error *error) {
    size_t width = image->width, height = image->height;
    uint8_t *alpha = NULL;
    if (order->alpha != NO_ALPHA) {
        alpha = malloc(width * height);
        if (!alpha)
            return OUT_OF_MEMORY(error);
    }
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) {
            const uint8_t *pixel = pixels + y * stride + x * order->bytes;
            for (size_t c = 0; c < 3; c++)
                image->pixels[(y * width + x) * 3 + c] = pixel[order->colours[c]];
            if (alpha)
                alpha[y * width + x] = pixel[order->alpha];
        }
    if (alpha)
        lay_on_ground(image, alpha);
    free(alpha);
    return true;
}

caption_image *caption_image_from_pixels(const uint8_t *pixels, int width, int height,
                                         size_t stride, caption_pixel_layout layout,
                                         caption_error *error) {
    if ((unsigned)layout >= (unsigned)COUNT_OF(ORDERS)) {
        error_set(error, CAPTION_BAD_INPUT, "there is no such layout of pixels");
        return NULL;
    }
    if (!image_size_is_allowed(width, height, error))
        return NULL;
    size_t row_bytes = (size_t)width * ORDERS[layout].bytes;
    if (stride > 0 && stride < row_bytes) {
        error_set(error, CAPTION_BAD_INPUT, "the stride is less than a row's %zu bytes", row_bytes);
        return NULL;
    }
    caption_image *image = image_alloc(width, height, error);
    if (!image)
        return NULL;
    if (!fill(image, pixels, MAX(stride, row_bytes), &ORDERS[layout], error)) {
        caption_image_free(image);
        return NULL;
    }
    return image;
}
