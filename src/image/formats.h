/* One reader for each family of file formats, and what they share. */
#ifndef FORMATS_H
#define FORMATS_H

#include "image/image.h"

typedef struct {
    const uint8_t *bytes;
    size_t size;
} byte_span;

/* What a file says of its colours; the first that is given counts. All zeros means sRGB. */
typedef struct {
    int primaries, transfer; /* code points of ITU-T H.273 */
    byte_span icc;
    double gamma;             /* samples to this power are linear light */
    double chromaticities[8]; /* x and y of white, red, green and blue */
} colour_space;

typedef struct decoding {
    const uint8_t *bytes;
    size_t size;
    const char *format;
    int min_side;
    bool wants_pixels; /* without it, a reader stops at decoding_admit */
    int threads;
    caption_error *error;
    /* Waits until a picture of so many pixels may take so many bytes. */
    void (*make_room)(struct decoding *job, double pixels, size_t bytes);

    /* A reader fills these before it calls decoding_admit. */
    byte_span exif, xmp, iptc, description;
    colour_space colour;
    int orientation; /* 0 leaves it to the Exif block, and then to the XMP */

    caption_image *image; /* sRGB, not yet upright; the caller frees it, after a failure too */
    const char *note;
    bool is_reduced;
    size_t reserved;
    arena arena;
} decoding;

/* Runs a reader in this process. If pixels are wanted, the job's image is then upright, or NULL. */
void decoding_run(decoding *job, bool (*read)(decoding *job));

/* A reader calls this once it has the header, before any large allocation. It applies the pixel
 * limit, and waits until the threads' shared memory budget has room for the reader's needs. */
bool decoding_admit(decoding *job, double width, double height, double bytes_a_pixel);
/* Makes the job's image. */
bool decoding_start(decoding *job, int width, int height);
/* A copy that lasts as long as the job; empty if there is no memory for it. */
byte_span decoding_keep(decoding *job, const void *bytes, size_t size);
bool decoding_ends_early(const decoding *job);
bool decoding_fails(const decoding *job, const char *reason);

bool read_jpeg(decoding *job);
bool read_png(decoding *job);
bool read_gif(decoding *job);
bool read_bmp(decoding *job);
bool read_webp(decoding *job);
bool read_heif(decoding *job);
bool read_tiff(decoding *job);
bool read_raw(decoding *job);
bool read_jpeg_xl(decoding *job);
bool read_jpeg_2000(decoding *job);
bool read_svg(decoding *job);
bool read_psd(decoding *job);
bool read_rle_bmp(decoding *job, double width, double height);

/* Runs `use` on a job that has read the file's metadata and none of its pixels. */
typedef void metadata_user(decoding *job, void *data);
void decoding_metadata(const char *path, metadata_user *use, void *data);
/* Fills the job's metadata where that is missing. */
void read_photoshop_resources(decoding *job, byte_span resources);

static inline uint32_t read_number(const uint8_t *bytes, int size, bool big_endian) {
    uint32_t number = 0;
    for (int i = 0; i < size; i++)
        number = number << 8 | bytes[big_endian ? i : size - 1 - i];
    return number;
}

#endif
