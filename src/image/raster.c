#include "image/raster.h"

#include <stdlib.h>
#include <string.h>

static unsigned sample_at(const raster *raster, const uint8_t *row, size_t index) {
    if (raster->type == SAMPLE_8_BITS)
        return row[index] * 257U;
    return ((const uint16_t *)row)[index];
}

/* Splits a row into straight colours, with gray made three, and alpha. */
static void unpack_row(const raster *raster, const uint8_t *row, uint16_t *colours,
                       uint8_t *alpha) {
    int count = MAX(raster->colours, RGB), channels = raster_channels(raster);
    int step = raster->colours > 1;
    for (size_t x = 0; x < (size_t)raster->width; x++, colours += count) {
        unsigned opacity = UINT16_MAX;
        if (alpha) {
            opacity = sample_at(raster, row, x * channels + raster->colours);
            alpha[x] = (uint8_t)(opacity >> 8);
        }
        for (size_t c = 0; c < (size_t)count; c++) {
            unsigned value = sample_at(raster, row, x * channels + c * step);
            if (raster->alpha == ALPHA_PREMULTIPLIED && opacity > 0)
                value = MIN(UINT16_MAX, value * UINT16_MAX / opacity);
            colours[c] = (uint16_t)value;
        }
    }
}

static void inks_to_rgb(const uint8_t *inks, size_t count, uint8_t *rgb) {
    for (size_t i = 0; i < count; i++, inks += CMYK, rgb += RGB)
        for (int channel = 0; channel < RGB; channel++)
            rgb[channel] = (uint8_t)(((255 - inks[channel]) * (255 - inks[3]) + 127) / 255);
}

/* The commonest rows by far, so they skip the way through 16 bits. */
static void split_rgba(const uint8_t *rgba, size_t count, uint8_t *rgb, uint8_t *alpha) {
    for (size_t x = 0; x < count; x++) {
        memcpy(rgb + x * RGB, rgba + x * 4, RGB);
        alpha[x] = rgba[x * 4 + RGB];
    }
}

typedef struct {
    colour_transform transform;
    uint16_t *deep; /* [width][RGB or CMYK] */
    uint8_t *bytes; /* the same */
} row_buffers;

static void convert_row(const raster *raster, const uint8_t *row, const row_buffers *buffers,
                        uint8_t *rgb, uint8_t *alpha) {
    size_t width = raster->width, count = width * MAX(raster->colours, RGB);
    bool is_plain = raster->type == SAMPLE_8_BITS && raster->colours >= RGB;
    const uint8_t *bytes = buffers->bytes;
    if (is_plain && !alpha) {
        bytes = row;
    } else if (is_plain && raster->colours == RGB && raster->alpha == ALPHA_STRAIGHT) {
        split_rgba(row, width, buffers->bytes, alpha);
    } else {
        unpack_row(raster, row, buffers->deep, alpha);
        for (size_t i = 0; i < count; i++)
            buffers->bytes[i] = (uint8_t)(buffers->deep[i] >> 8);
    }
    if (buffers->transform.takes_16_bits)
        colour_transform_apply(buffers->transform, buffers->deep, width, rgb);
    else if (buffers->transform.handle)
        colour_transform_apply(buffers->transform, bytes, width, rgb);
    else if (raster->colours == CMYK)
        inks_to_rgb(bytes, width, rgb);
    else
        memcpy(rgb, bytes, count);
}

static void settle_range(decoding *job, raster *raster) {
    bool is_guessed = false;
    if (raster->type == SAMPLE_FLOAT)
        is_guessed = raster_from_float(raster);
    else if (raster->type == SAMPLE_16_BITS && raster->colours != CMYK)
        is_guessed = !colour_is_stated(&job->colour) && raster_stretch(raster);
    if (is_guessed)
        job->note = "it does not say what range its samples have, so they were stretched to fit";
}

bool decoding_take_raster(decoding *job, raster raster) {
    if (!decoding_start(job, raster.width, raster.height))
        return false;
    settle_range(job, &raster);
    size_t width = raster.width;
    size_t pitch = raster.pitch ? raster.pitch : width * raster_channels(&raster) * raster.type;
    arena scratch = {0};
    row_buffers buffers = {.deep = arena_alloc(&scratch, width * CMYK, sizeof(uint16_t)),
                           .bytes = arena_alloc(&scratch, width * CMYK, 1)};
    uint8_t *alpha = NULL;
    if (raster.alpha != ALPHA_NONE)
        alpha = arena_alloc(&scratch, width, raster.height);
    if (scratch.failed) {
        arena_free(&scratch);
        return OUT_OF_MEMORY(job->error);
    }
    buffers.transform =
        colour_transform_new(job, MAX(raster.colours, RGB), raster.type == SAMPLE_16_BITS);
    for (size_t y = 0; y < (size_t)raster.height; y++)
        convert_row(&raster, (const uint8_t *)raster.samples + y * pitch, &buffers,
                    job->image->pixels + y * width * RGB, alpha ? alpha + y * width : NULL);
    colour_transform_free(buffers.transform);
    if (alpha)
        lay_on_ground(job->image, alpha);
    arena_free(&scratch);
    return true;
}
