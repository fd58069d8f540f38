/* Instruments and renderers store samples in whatever range they have, and seldom say which. */
#include "image/raster.h"

#include <math.h>
#include <string.h>

/* Highlights may pass white; this share of the samples has to before the range is another. */
static const double MOST_OUTSIDE = 0.1;

typedef struct {
    double black, white;
} sample_range;

static sample_range guess_range(const raster *raster) {
    size_t pixels = (size_t)raster->width * raster->height, outside = 0;
    const float *pixel = raster->samples;
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < pixels; i++, pixel += raster_channels(raster))
        for (int c = 0; c < raster->colours; c++) {
            if (!isfinite(pixel[c]))
                continue;
            least = fmin(least, pixel[c]);
            most = fmax(most, pixel[c]);
            outside += pixel[c] < -0.1f || pixel[c] > 2;
        }
    bool is_unit = (double)outside <= MOST_OUTSIDE * (double)pixels * raster->colours;
    if ((is_unit && most > 1.0 / 32) || most <= least)
        return (sample_range){0, 1};
    if (least >= 0 && most > 127 && most <= 255)
        return (sample_range){0, 255};
    return (sample_range){least, most};
}

bool raster_from_float(raster *raster) {
    sample_range range = guess_range(raster);
    int channels = raster_channels(raster);
    size_t count = (size_t)raster->width * raster->height * channels;
    uint8_t *bytes = raster->samples;
    for (size_t i = 0; i < count; i++) {
        float value;
        memcpy(&value, bytes + i * sizeof value, sizeof value);
        double share = (value - range.black) / (range.white - range.black);
        if ((int)(i % channels) == raster->colours && value <= 1)
            share = value;
        uint16_t sample = (uint16_t)lrint(UINT16_MAX * fmin(fmax(share, 0), 1));
        memcpy(bytes + i * sizeof sample, &sample, sizeof sample);
    }
    raster->type = SAMPLE_16_BITS;
    return range.black != 0 || range.white != 1;
}

/* Sensors have 8, 10, 12 or 14 bits, and write them unscaled. */
bool raster_stretch(raster *raster) {
    int channels = raster_channels(raster);
    uint16_t *first = raster->samples;
    uint16_t *end = first + (size_t)raster->width * raster->height * channels;
    unsigned most = 0, white = UINT8_MAX;
    for (const uint16_t *pixel = first; pixel < end; pixel += channels)
        for (int c = 0; c < raster->colours; c++)
            most = MAX(most, pixel[c]);
    while (white < most)
        white = white * 4 + 3;
    if (white == UINT16_MAX || most == 0)
        return false;
    for (uint16_t *pixel = first; pixel < end; pixel += channels)
        for (int c = 0; c < raster->colours; c++)
            pixel[c] = (uint16_t)(pixel[c] * (unsigned)UINT16_MAX / white);
    return true;
}
