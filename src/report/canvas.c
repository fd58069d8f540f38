#include "report/canvas.h"

#include "platform/embed.h"

#include <jpeglib.h>
#include <math.h>
#include <setjmp.h>
#include <string.h>
#include <utf8proc.h>

#ifndef __clang_analyzer__
#define STB_TRUETYPE_IMPLEMENTATION
#endif
#include <stb/stb_truetype.h>

enum { JPEG_QUALITY = 80 };
static const uint8_t LABEL_INK[3] = {24, 24, 24};

EMBED(label_font, "report/assets/labels.ttf");

bool canvas_init(canvas *canvas, int width, int height, uint8_t gray, caption_error *error) {
    size_t size = (size_t)width * height * 3;
    canvas->width = width;
    canvas->height = height;
    canvas->pixels = malloc(size);
    if (!canvas->pixels)
        return OUT_OF_MEMORY(error);
    memset(canvas->pixels, gray, size);
    return true;
}

static uint8_t *pixel_at(const canvas *canvas, int x, int y) {
    return canvas->pixels + ((size_t)y * canvas->width + x) * 3;
}

void canvas_paste(canvas *canvas, const uint8_t *pixels, int width, int height, int left, int top) {
    for (int y = 0; y < height; y++)
        memcpy(pixel_at(canvas, left, top + y), pixels + (size_t)y * width * 3, (size_t)width * 3);
}

static void cover_pixel(uint8_t *pixel, const uint8_t ink[3], int cover) {
    for (int channel = 0; channel < 3; channel++)
        pixel[channel] += (ink[channel] - pixel[channel]) * cover / 255;
}

void canvas_pill(canvas *canvas, int left, int top, int width, int height, const uint8_t ink[3]) {
    float radius = (float)height / 2;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            float across = fmaxf(0, radius - 0.5f - (float)MIN(x, width - 1 - x));
            float inside = radius + 0.5f - (float)hypot((double)across, y + 0.5 - radius);
            cover_pixel(pixel_at(canvas, left + x, top + y), ink,
                        (int)(255 * fminf(fmaxf(inside, 0), 1)));
        }
}

static void draw_glyph(canvas *canvas, const stbtt_fontinfo *font, int character, float scale,
                       float pen, int baseline, const uint8_t ink[3]) {
    int width, height, left, top;
    uint8_t *cover = stbtt_GetCodepointBitmapSubpixel(font, scale, scale, pen - floorf(pen), 0,
                                                      character, &width, &height, &left, &top);
    left += (int)floorf(pen);
    top += baseline;
    for (int y = MAX(0, -top); cover && y < MIN(height, canvas->height - top); y++)
        for (int x = MAX(0, -left); x < MIN(width, canvas->width - left); x++)
            cover_pixel(pixel_at(canvas, left + x, top + y), ink, cover[y * width + x]);
    stbtt_FreeBitmap(cover, NULL);
}

/* Without a canvas it only measures. */
float canvas_text(canvas *canvas, const char *text, float pen, int baseline, float size,
                  const uint8_t ink[3]) {
    stbtt_fontinfo font = {0};
    stbtt_InitFont(&font, (const unsigned char *)label_font, 0);
    float scale = stbtt_ScaleForPixelHeight(&font, size);
    int32_t character;
    for (ptrdiff_t length;
         *text && (length = utf8proc_iterate((const uint8_t *)text, -1, &character)) > 0;
         text += length) {
        int advance;
        stbtt_GetCodepointHMetrics(&font, character, &advance, NULL);
        if (canvas)
            draw_glyph(canvas, &font, character, scale, pen, baseline, ink);
        pen += (float)advance * scale;
    }
    return pen;
}

float text_width(const char *text, float size) {
    return canvas_text(NULL, text, 0, 0, size, LABEL_INK);
}

void canvas_label(canvas *canvas, const char *text, int centre, int baseline, float size,
                  int room) {
    size = fminf(size, (float)room / fmaxf(text_width(text, 1), 1e-3f));
    canvas_text(canvas, text, (float)centre - text_width(text, size) / 2, baseline, size,
                LABEL_INK);
}

/* libjpeg's own handler would exit. */
static void escape_from_jpeg(j_common_ptr codec) {
    longjmp(*(jmp_buf *)codec->client_data, 1);
}

/* Into memory, so all that can fail is memory. stb's JPEG writer overflows an int. */
static bool compress_jpeg(j_compress_ptr codec, const caption_image *image, unsigned char **bytes,
                          unsigned long *size) {
    if (setjmp(*(jmp_buf *)codec->client_data))
        return false;
    jpeg_create_compress(codec);
    jpeg_mem_dest(codec, bytes, size);
    codec->image_width = caption_image_width(image);
    codec->image_height = caption_image_height(image);
    codec->input_components = 3;
    codec->in_color_space = JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, JPEG_QUALITY, TRUE);
    jpeg_start_compress(codec, TRUE);
    for (JSAMPROW row = (JSAMPROW)caption_image_pixels(image);
         codec->next_scanline < codec->image_height; row += (size_t)codec->image_width * 3)
        jpeg_write_scanlines(codec, &row, 1);
    jpeg_finish_compress(codec);
    return true;
}

bool write_jpeg(sink *sink, const char *name, const caption_image *image, caption_error *error) {
    jmp_buf escape;
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors), .client_data = &escape};
    errors.error_exit = escape_from_jpeg;
    /* More than any picture takes. libjpeg would grow a smaller buffer, perhaps on another heap. */
    unsigned long size =
        6UL * round_up(caption_image_width(image), 16) * round_up(caption_image_height(image), 16) +
        2048;
    unsigned char *bytes = malloc(size);
    if (!bytes)
        return OUT_OF_MEMORY(error);
    bool is_whole = compress_jpeg(&codec, image, &bytes, &size);
    jpeg_destroy_compress(&codec);
    bool written = is_whole ? sink->write(sink, name, bytes, size, error) : OUT_OF_MEMORY(error);
    free(bytes);
    return written;
}

caption_image *fit_image(const caption_image *image, int length, caption_error *error) {
    int width = caption_image_width(image), height = caption_image_height(image);
    double scale = (double)length / MAX(width, height);
    return caption_image_resize(image, MAX(1, (int)lround(width * scale)),
                                MAX(1, (int)lround(height * scale)), error);
}
