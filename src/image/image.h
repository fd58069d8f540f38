#ifndef IMAGE_H
#define IMAGE_H

#include "kernels/kernels.h"

struct caption_image {
    int width, height;
    const char *note; /* a constant */
    bool is_reduced;
    int min_side;  /* that it was read with */
    uint8_t *file; /* a reduced image may keep its file's bytes, or else this is NULL */
    size_t file_size;
    uint8_t pixels[]; /* [height][width][3], and a spare byte for four-byte loads */
};

bool image_size_is_allowed(double width, double height, caption_error *error);
/* The pixels are left for the caller to fill. */
caption_image *image_alloc(int width, int height, caption_error *error);
/* Takes an image as it is stored and its EXIF orientation; returns it upright, or NULL. */
caption_image *image_upright(caption_image *stored, int orientation, caption_error *error);
/* Takes an image; returns it turned clockwise by 0, 90, 180 or 270 degrees, or NULL. */
caption_image *image_turn(caption_image *image, int degrees, caption_error *error);

/* Whether its file, read again with this `min_side`, could give more pixels. */
bool image_can_grow(const caption_image *image, int min_side);

/* The rectangle must lie within the image. */
caption_image *image_crop(const caption_image *image, int left, int top, int width, int height,
                          caption_error *error);

typedef enum { FILTER_BICUBIC, FILTER_BILINEAR, FILTER_LANCZOS } resize_filter;
caption_image *image_resize(const caption_image *image, int width, int height, resize_filter kind,
                            const machine *machine, caption_error *error);

/* While this thread waits for a slow file, it asks `is_wanted` twice a second whether to go on. At
 * first, and after NULL, it goes on until a program of ours is interrupted. */
typedef bool image_wish(void *data);
void image_read_while(image_wish *is_wanted, void *data);

bool image_is_blank(const caption_image *image);

#endif
