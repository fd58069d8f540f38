/* Samples as a decoder gives them, and the way from those to what a person sees. */
#ifndef RASTER_H
#define RASTER_H

#include "image/colour.h"

typedef enum { SAMPLE_8_BITS = 1, SAMPLE_16_BITS = 2, SAMPLE_FLOAT = 4 } sample_type; /* bytes */
typedef enum { ALPHA_NONE, ALPHA_STRAIGHT, ALPHA_PREMULTIPLIED } alpha_kind;

typedef struct {
    int width, height;
    int colours; /* 1, RGB, or CMYK as amounts of ink */
    alpha_kind alpha;
    sample_type type;
    void *samples; /* [height][width][colours, then any alpha]; only 8-bit ones are left intact */
    size_t pitch;  /* bytes from one 8-bit row to the next; 0 if there are no gaps */
} raster;

static inline int raster_channels(const raster *raster) {
    return raster->colours + (raster->alpha != ALPHA_NONE);
}

/* Makes the job's image: in range, in sRGB, and on a ground that shows it. */
bool decoding_take_raster(decoding *job, raster raster);

/* These two bring samples to the whole range of 16 bits, and say if they had to guess theirs. */
bool raster_from_float(raster *raster);
bool raster_stretch(raster *raster);

/* Lays the image on white, or on dark gray if white would hide it. `alpha` is [height][width]. */
void lay_on_ground(caption_image *image, const uint8_t *alpha);

/* Chooses an animation's frame: the first, or if that is blank, the one with the most contrast. */
typedef struct {
    int frames;
    double contrast;
} frame_choice;

/* Makes the frame the job's image if it is the best so far. False when no more are wanted. */
bool frame_choice_offer(frame_choice *choice, decoding *job, raster frame);

#endif
