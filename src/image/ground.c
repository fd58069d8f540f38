/* What shows through a picture's transparency. */
#include "image/raster.h"

#include <stdlib.h>

enum { WHITE_GROUND = 255, DARK_GROUND = 48, LIGHT_FROM = 216 };

static bool is_light(const uint8_t *rgb) {
    return 2 * rgb[0] + 7 * rgb[1] + rgb[2] >= 10 * LIGHT_FROM;
}

/* White hides a picture whose outline is mostly light, unless that is only a fringe. */
static bool needs_dark_ground(const caption_image *image, const uint8_t *alpha) {
    uint64_t outline = 0, light_outline = 0, area = 0, light_area = 0;
    size_t count = (size_t)image->width * image->height;
    for (size_t i = 1; i < count; i++) {
        size_t more_opaque = alpha[i] >= alpha[i - 1] ? i : i - 1;
        unsigned change = abs(alpha[i] - alpha[i - 1]);
        bool light = is_light(image->pixels + more_opaque * RGB);
        outline += change;
        light_outline += light ? change : 0;
        area += alpha[i];
        light_area += light ? alpha[i] : 0;
    }
    return 2 * light_outline > outline && 3 * light_area > area;
}

void lay_on_ground(caption_image *image, const uint8_t *alpha) {
    size_t count = (size_t)image->width * image->height;
    uint8_t common_bits = UINT8_MAX;
    for (size_t i = 0; i < count; i++)
        common_bits &= alpha[i];
    if (common_bits == UINT8_MAX)
        return;
    int ground = needs_dark_ground(image, alpha) ? DARK_GROUND : WHITE_GROUND;
    uint8_t *rgb = image->pixels;
    for (size_t i = 0; i < count; i++, rgb += RGB)
        for (int c = 0; c < RGB; c++)
            rgb[c] = (uint8_t)((rgb[c] * alpha[i] + ground * (255 - alpha[i]) + 127) / 255);
}
