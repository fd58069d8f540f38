/* From a file's bytes to an upright image, whatever its name says. */
#include "base/input.h"
#include "image/budget.h"
#include "image/formats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A decoded image is kept whole up to this size, so that holding one costs little. */
enum { MOST_PIXELS_KEPT = 16 << 20, REDUCED_MARGIN = 4 };

/* Files are claimed before pixels, always, so the two cannot wait for each other. */
static budget file_budget = BUDGET_OF((size_t)256 << 20);
static budget pixel_budget = BUDGET_OF((size_t)768 << 20);

typedef struct {
    const char *name;
    bool (*read)(decoding *job);
} format;

static bool has(const uint8_t *bytes, size_t size, size_t at, const char *text, size_t length) {
    return at + length <= size && memcmp(bytes + at, text, length) == 0;
}

/* Videos share HEIF's container, and differ in the brands that its first box lists. */
static bool has_brand(const uint8_t *bytes, size_t size, const char *brands) {
    if (!has(bytes, size, 0, "\0\0\0", 3) || !has(bytes, size, 4, "ftyp", 4))
        return false;
    for (; *brands; brands += 4)
        for (size_t at = 8; at < bytes[3]; at += 4)
            if (has(bytes, size, at, brands, 4))
                return true;
    return false;
}

static format identify(const uint8_t *bytes, size_t size) {
    if (has(bytes, size, 0, "\xff\xd8\xff", 3))
        return (format){"JPEG", read_jpeg};
    if (has(bytes, size, 0, "\x89PNG", 4))
        return (format){"PNG", read_png};
    if (has(bytes, size, 0, "GIF87a", 6) || has(bytes, size, 0, "GIF89a", 6))
        return (format){"GIF", read_gif};
    if (has(bytes, size, 0, "BM", 2) && has(bytes, size, 15, "\0\0\0", 3))
        return (format){"BMP", read_bmp};
    if (has(bytes, size, 0, "RIFF", 4) && has(bytes, size, 8, "WEBP", 4))
        return (format){"WebP", read_webp};
    if (has(bytes, size, 0, "II*\0", 4) || has(bytes, size, 0, "MM\0*", 4) ||
        has(bytes, size, 0, "II+\0", 4) || has(bytes, size, 0, "MM\0+", 4))
        return (format){"TIFF", read_tiff};
    if (has_brand(bytes, size, "avifavis"))
        return (format){"AVIF", read_heif};
    if (has_brand(bytes, size, "heicheixheimheismif1"))
        return (format){"HEIC", read_heif};
    return (format){0};
}

const char *caption_image_format(const void *bytes, size_t size) {
    return identify(bytes, MIN(size, CAPTION_SIGNATURE_BYTES)).name;
}

static bool is_readable(const void *start, size_t size, caption_error *error) {
    if (size == 0)
        return BAD_INPUT(error, "the file is empty");
    if (!identify(start, MIN(size, CAPTION_SIGNATURE_BYTES)).read)
        return BAD_INPUT(error,
                         "not an image in JPEG, PNG, GIF, BMP, WebP, HEIC, AVIF or TIFF format");
    return size <= CAPTION_MAX_FILE_BYTES ||
           BAD_INPUT(error, "the file is over the limit of 1 GiB");
}

bool decoding_admit(decoding *job, double width, double height, double bytes_a_pixel) {
    if (!image_size_is_allowed(width, height, job->error))
        return false;
    budget_release(&pixel_budget, job->reserved);
    job->reserved = (size_t)(width * height * bytes_a_pixel);
    budget_claim(&pixel_budget, job->reserved);
    return true;
}

bool decoding_start(decoding *job, int width, int height) {
    free(job->image);
    job->image = image_alloc(width, height, job->error);
    return job->image != NULL;
}

bool decoding_ends_early(const decoding *job) {
    return BAD_INPUT(job->error, "the %s data ends early", job->format);
}

bool decoding_fails(const decoding *job, const char *reason) {
    return BAD_INPUT(job->error, "the %s data is corrupt or unsupported: %.*s", job->format,
                     (int)strcspn(reason, "\n"), reason);
}

static caption_image *reduce_if_huge(caption_image *image, int min_side, caption_error *error) {
    double scale = (double)min_side * REDUCED_MARGIN / MIN(image->width, image->height);
    if (min_side <= 0 || scale >= 1 || image->width * image->height <= MOST_PIXELS_KEPT)
        return image;
    caption_image *reduced = caption_image_resize(image, (int)lround(image->width * scale),
                                                  (int)lround(image->height * scale), error);
    free(image);
    return reduced;
}

caption_image *caption_image_decode(const void *bytes, size_t size, int min_side,
                                    caption_error *error) {
    if (!is_readable(bytes, size, error))
        return NULL;
    format format = identify(bytes, MIN(size, CAPTION_SIGNATURE_BYTES));
    decoding job = {bytes, size, format.name, min_side, .error = error};
    caption_image *image = NULL;
    if (format.read && format.read(&job))
        image = image_upright(job.image, job.orientation, error);
    else
        free(job.image);
    if (image)
        image = reduce_if_huge(image, min_side, error);
    budget_release(&pixel_budget, job.reserved);
    return image;
}

caption_image *caption_image_open(const char *path, int min_side, caption_error *error) {
    size_t size;
    FILE *file = input_open(path, &size, CAPTION_BAD_INPUT, error);
    if (!file)
        return NULL;
    uint8_t start[CAPTION_SIGNATURE_BYTES];
    caption_image *image = NULL;
    if (input_read(file, start, MIN(size, sizeof start), error) &&
        is_readable(start, size, error)) {
        budget_claim(&file_budget, size);
        uint8_t *bytes = malloc(size);
        rewind(file);
        if (bytes ? input_read(file, bytes, size, error) : OUT_OF_MEMORY(error))
            image = caption_image_decode(bytes, size, min_side, error);
        free(bytes);
        budget_release(&file_budget, size);
    }
    fclose(file);
    return image;
}
