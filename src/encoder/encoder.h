/* All that the rest of the library knows of an encoder. */
#ifndef ENCODER_H
#define ENCODER_H

#include "encoder/grid.h"
#include "image/image.h"
#include "model/reader.h"

enum { LARGEST_PATCH = 64 };

/* What a photo is resized to, and how its bytes are normalised. */
typedef struct {
    int rows, columns;
    resize_filter filter;
    float mean[3], deviation[3];
} photo_format;

typedef struct encoder encoder;
struct encoder {
    /* From RGB pixels of the format's size to a grid, which is valid until the next run. NULL if
     * the pool's pacer stopped it. */
    const float *(*run)(encoder *encoder, const uint8_t *pixels);
};

/* The weights of an encoder, which begin with this. */
typedef struct encoder_spec encoder_spec;
struct encoder_spec {
    photo_format photo;
    grid_layout grid;
    /* NULL when memory runs out. */
    encoder *(*new_encoder)(const encoder_spec *spec, const machine *machine, arena *arena);
};

photo_format read_photo_format(model_reader *reader);
/* Each gives NULL if the reader or the arena has failed. */
const encoder_spec *encoder_read(model_reader *reader, arena *arena);
const encoder_spec *cnn_read(model_reader *reader, photo_format photo, arena *arena);
const encoder_spec *vit_read(model_reader *reader, photo_format photo, arena *arena);

static inline void normalise_pixels(const photo_format *photo, const uint8_t *pixels, int count,
                                    float *values) {
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 3; c++)
            *values++ = ((float)*pixels++ - photo->mean[c]) / photo->deviation[c];
}

#endif
