/* One reader for each family of file formats. */
#ifndef FORMATS_H
#define FORMATS_H

#include "image/image.h"

typedef struct {
    const uint8_t *bytes;
    size_t size;
    const char *format;
    int min_side;
    caption_error *error;

    caption_image *image; /* as stored; the caller frees it, after a failure too */
    int orientation;
    size_t reserved;
} decoding;

/* A reader calls this once it has the header, before any large allocation. It applies the pixel
 * limit, and waits until the threads' shared memory budget has room for the reader's needs. */
bool decoding_admit(decoding *job, double width, double height, double bytes_a_pixel);
/* Makes the job's image. */
bool decoding_start(decoding *job, int width, int height);
bool decoding_ends_early(const decoding *job);
bool decoding_fails(const decoding *job, const char *reason);

bool read_jpeg(decoding *job);
bool read_png(decoding *job);
bool read_gif(decoding *job);
bool read_bmp(decoding *job);
bool read_webp(decoding *job);
bool read_heif(decoding *job);
bool read_tiff(decoding *job);

#endif
