/* RGB pixels to draw on, label and save. */
#ifndef CANVAS_H
#define CANVAS_H

#include "report/text.h"

typedef struct {
    int width, height;
    uint8_t *pixels;
} canvas;

canvas canvas_new(int width, int height, uint8_t gray);
void canvas_paste(canvas *canvas, const uint8_t *pixels, int width, int height, int left, int top);
/* Dark UTF-8 text around `centre`, made smaller if it is wider than `room`. */
void canvas_label(canvas *canvas, const char *text, int centre, int baseline, float size, int room);

bool write_png(const char *path, const canvas *canvas);
bool write_jpeg(const char *path, const caption_image *image);

/* A copy at its own aspect ratio whose longer side is `length`. */
caption_image *fit_image(const caption_image *image, int length);

#endif
