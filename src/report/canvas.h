/* RGB pixels to draw on, label and save. */
#ifndef CANVAS_H
#define CANVAS_H

#include "report/sink.h"
#include "report/text.h"

typedef struct {
    int width, height;
    uint8_t *pixels;
} canvas;

/* The caller frees its pixels. */
bool canvas_init(canvas *canvas, int width, int height, uint8_t gray, caption_error *error);
void canvas_paste(canvas *canvas, const uint8_t *pixels, int width, int height, int left, int top);
/* Dark UTF-8 text around `centre`, made smaller if it is wider than `room`. */
void canvas_label(canvas *canvas, const char *text, int centre, int baseline, float size, int room);
/* UTF-8 text from `pen` on. Returns where it ends. */
float canvas_text(canvas *canvas, const char *text, float pen, int baseline, float size,
                  const uint8_t ink[3]);
float text_width(const char *text, float size);
/* A bar with round ends, which must lie within the canvas. */
void canvas_pill(canvas *canvas, int left, int top, int width, int height, const uint8_t ink[3]);

bool write_png(sink *sink, const char *name, const canvas *canvas, caption_error *error);
bool write_jpeg(sink *sink, const char *name, const caption_image *image, caption_error *error);

/* A copy at its own aspect ratio whose longer side is `length`. */
caption_image *fit_image(const caption_image *image, int length, caption_error *error);

#endif
