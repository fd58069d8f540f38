/* From a file's bytes to an upright image, whatever its name says. */
#include "base/input.h"
#include "base/strings.h"
#include "image/apart.h"
#include "image/budget.h"
#include "image/exif.h"
#include "image/identify.h"
#include "image/xmp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A decoded image is kept whole up to this size, so that holding one costs little. */
enum { MOST_PIXELS_KEPT = 16 << 20, REDUCED_MARGIN = 4 };
/* A reduced image keeps a file of up to this size, in case "auto" comes to need more of it. A
 * larger file has so many pixels that enough are left. */
enum { MOST_FILE_BYTES_KEPT = 32 << 20 };

/* Files are claimed before pixels, always, so the two cannot wait for each other. */
static budget file_budget = BUDGET_OF((size_t)256 << 20);
static budget pixel_budget = BUDGET_OF((size_t)768 << 20);

static _Thread_local int own_threads = 1;

void caption_image_set_threads(int threads) {
    own_threads = threads;
}

static bool is_readable(image_format format, size_t size, caption_error *error) {
    if (size == 0)
        return BAD_INPUT(error, "the file is empty");
    if (!format.name)
        return BAD_INPUT(error, "not an image in JPEG, PNG, GIF, BMP, WebP, HEIC, AVIF or TIFF "
                                "format, nor JPEG XL, JPEG 2000, SVG, PSD or camera raw");
    if (!format.read)
        return BAD_INPUT(error, "the %s format is not supported; save it as PNG", format.name);
    if (size > CAPTION_MAX_FILE_BYTES)
        return BAD_INPUT(error, "the file is over the limit of 1 GiB");
    return true;
}

static void claim_from_budget(decoding *job, double pixels, size_t bytes) {
    (void)pixels;
    budget_release(&pixel_budget, job->reserved);
    job->reserved = bytes;
    budget_claim(&pixel_budget, bytes);
}

bool decoding_admit(decoding *job, double width, double height, double bytes_a_pixel) {
    if (!job->wants_pixels || !image_size_is_allowed(width, height, job->error))
        return false;
    job->make_room(job, width * height, (size_t)(width * height * bytes_a_pixel));
    return true;
}

bool decoding_start(decoding *job, int width, int height) {
    free(job->image);
    job->image = image_alloc(width, height, job->error);
    return job->image != NULL;
}

byte_span decoding_keep(decoding *job, const void *bytes, size_t size) {
    void *copy = bytes ? arena_alloc(&job->arena, size, 1) : NULL;
    if (!copy)
        return (byte_span){0};
    return (byte_span){memcpy(copy, bytes, size), size};
}

bool decoding_ends_early(const decoding *job) {
    return BAD_INPUT(job->error, "the %s data ends early", job->format);
}

bool decoding_fails(const decoding *job, const char *reason) {
    return BAD_INPUT(job->error, "the %s data is corrupt or unsupported: %.*s", job->format,
                     (int)strcspn(reason, "\n"), reason);
}

static int xmp_orientation(decoding *job) {
    const char *name = XMP_ORIENTATION.name;
    if (!job->xmp.bytes || !holds_text(job->xmp.bytes, job->xmp.size, name))
        return 0; /* which spares most photos the loading of a parser */
    caption_error error = {0};
    xmp *packet = xmp_open(job->xmp.bytes, job->xmp.size, &error);
    if (error.status == CAPTION_MISSING_LIBRARY)
        job->note = "its XMP may turn it, but reading that needs libxml2";
    const char *text = packet ? xmp_text(packet, XMP_ORIENTATION) : NULL;
    long orientation = text ? strtol(text, NULL, 10) : 0;
    xmp_close(packet);
    return orientation >= 1 && orientation <= 8 ? (int)orientation : 0;
}

static int find_orientation(decoding *job) {
    int orientation = job->orientation;
    if (orientation == 0)
        orientation = exif_orientation(job->exif);
    if (orientation == 0)
        orientation = xmp_orientation(job);
    return orientation;
}

static caption_image *reduce_if_huge(caption_image *image, decoding *job) {
    double scale = (double)job->min_side * REDUCED_MARGIN / MIN(image->width, image->height);
    if (job->min_side <= 0 || scale >= 1 || image->width * image->height <= MOST_PIXELS_KEPT)
        return image;
    caption_image *reduced = caption_image_resize(image, (int)lround(image->width * scale),
                                                  (int)lround(image->height * scale), job->error);
    free(image);
    job->is_reduced = true;
    return reduced;
}

void decoding_run(decoding *job, bool (*read)(decoding *job)) {
    if (!read(job)) {
        free(job->image);
        job->image = NULL;
        return;
    }
    job->image = image_upright(job->image, find_orientation(job), job->error);
    if (job->image)
        job->image = reduce_if_huge(job->image, job);
}

/* The readers of JPEG and PNG are bounded by the file's header, and most photos need no other. */
static void run_where_safe(decoding *job, image_format format) {
    bool is_bounded = format.read == read_jpeg || format.read == read_png;
    if (!is_bounded && decoding_run_apart(job))
        return;
    decoding_run(job, format.read);
}

static caption_image *decode(const void *bytes, size_t size, int min_side, caption_error *error) {
    image_format format = identify_image(bytes, size, NULL);
    if (!is_readable(format, size, error))
        return NULL;
    decoding job = {bytes,
                    size,
                    format.name,
                    min_side,
                    .wants_pixels = true,
                    .threads = own_threads,
                    .error = error,
                    .make_room = claim_from_budget};
    run_where_safe(&job, format);
    caption_image *image = job.image;
    if (image) {
        image->note = job.note;
        image->is_reduced = job.is_reduced;
        image->min_side = min_side;
        image->file_size = size;
    }
    arena_free(&job.arena);
    budget_release(&pixel_budget, job.reserved);
    return image;
}

static bool keeps_file(const caption_image *image) {
    return image && image->is_reduced && image->file_size <= MOST_FILE_BYTES_KEPT;
}

caption_image *caption_image_decode(const void *bytes, size_t size, int min_side,
                                    caption_error *error) {
    caption_image *image = decode(bytes, size, min_side, error);
    if (!keeps_file(image))
        return image;
    image->file = malloc(size);
    if (!image->file) {
        caption_image_free(image);
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    memcpy(image->file, bytes, size);
    return image;
}

static void release_file(uint8_t *bytes, size_t size) {
    free(bytes);
    budget_release(&file_budget, size);
}

/* What is no picture, or is too large, is refused from its first bytes. */
static uint8_t *read_picture(FILE *file, size_t size, const char *path, caption_error *error) {
    uint8_t start[IDENTIFYING_BYTES];
    if (!input_read(file, start, MIN(size, sizeof start), error))
        return NULL;
    if (!is_readable(identify_image(start, size, path), size, error))
        return NULL;
    budget_claim(&file_budget, size);
    uint8_t *bytes = malloc(size);
    rewind(file);
    if (!bytes)
        (void)OUT_OF_MEMORY(error);
    else if (input_read(file, bytes, size, error))
        return bytes;
    release_file(bytes, size);
    return NULL;
}

static uint8_t *load_file(const char *path, size_t *size, caption_error *error) {
    FILE *file = input_open(path, size, CAPTION_BAD_INPUT, error);
    if (!file)
        return NULL;
    uint8_t *bytes = read_picture(file, *size, path, error);
    fclose(file);
    return bytes;
}

caption_image *caption_image_open(const char *path, int min_side, caption_error *error) {
    size_t size;
    uint8_t *bytes = load_file(path, &size, error);
    if (!bytes)
        return NULL;
    caption_image *image = decode(bytes, size, min_side, error);
    if (keeps_file(image)) {
        image->file = bytes;
        bytes = NULL;
    }
    release_file(bytes, size);
    return image;
}

/* A file that is no picture, such as a stored grid, simply has none. */
void decoding_metadata(const char *path, metadata_user *use, void *data) {
    size_t size = 0;
    uint8_t *bytes = load_file(path, &size, NULL);
    if (!bytes)
        return;
    image_format format = identify_image(bytes, size, NULL);
    decoding job = {bytes, size, .format = format.name};
    if (format.read)
        run_where_safe(&job, format);
    use(&job, data);
    arena_free(&job.arena);
    release_file(bytes, size);
}
