#include "image/raster.h"

#include <stdlib.h>

enum { MOST_FRAMES = 100, MOST_PIXELS_SEARCHED = 100000000 };

static double variance(const caption_image *image) {
    size_t count = (size_t)image->width * image->height;
    uint64_t sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *rgb = image->pixels + i * RGB;
        uint64_t brightness = rgb[0] + rgb[1] + rgb[2];
        sum += brightness;
        squares += brightness * brightness;
    }
    double mean = (double)sum / (double)count;
    return (double)squares / (double)count - mean * mean;
}

bool frame_choice_offer(frame_choice *choice, decoding *job, raster frame) {
    caption_image *best = job->image;
    job->image = NULL;
    if (!decoding_take_raster(job, frame)) {
        free(job->image);
        job->image = best;
        return false;
    }
    if (!best && !image_is_blank(job->image))
        return false;
    double contrast = variance(job->image);
    if (!best || contrast > choice->contrast) {
        choice->contrast = contrast;
        free(best);
    } else {
        free(job->image);
        job->image = best;
    }
    choice->frames++;
    double searched = (double)choice->frames * frame.width * frame.height;
    return choice->frames < MOST_FRAMES && searched < MOST_PIXELS_SEARCHED;
}
