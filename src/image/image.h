#ifndef IMAGE_H
#define IMAGE_H

#include "kernels/kernels.h"

struct caption_image {
    int width, height;
    uint8_t pixels[]; /* [height][width][3], and a spare byte for four-byte loads */
};

bool image_size_is_allowed(double width, double height, caption_error *error);
/* The pixels are left for the caller to fill. */
caption_image *image_alloc(int width, int height, caption_error *error);
/* Takes an image as it is stored and its EXIF orientation; returns it upright, or NULL. */
caption_image *image_upright(caption_image *stored, int orientation, caption_error *error);
/* Drops the alpha of RGBA pixels by laying them on white. */
void blend_on_white(const uint8_t *rgba, size_t count, bool premultiplied, uint8_t *rgb);

caption_image *image_resize(const caption_image *image, int width, int height, bool is_bilinear,
                            const machine *machine, caption_error *error);

/* For an image of a model's input size. */
bool image_is_blank(const caption_image *image);

/* From 1 to 8. An EXIF block without a valid orientation gives 0. */
int exif_orientation(const uint8_t *exif, size_t size);

#endif
