/* TIFF through libtiff. A file of several pages gives its first. */
#include "base/optional.h"
#include "image/formats.h"

#if __has_include(<tiffio.h>)
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

// clang-format off
#define FUNCTIONS(F)                                                                               \
    F(TIFFOpenOptionsAlloc) F(TIFFOpenOptionsFree) F(TIFFOpenOptionsSetMaxSingleMemAlloc)          \
    F(TIFFOpenOptionsSetErrorHandlerExtR) F(TIFFOpenOptionsSetWarningHandlerExtR)                  \
    F(TIFFClientOpenExt) F(TIFFClose) F(TIFFGetField) F(TIFFGetStrileOffset)                       \
    F(TIFFGetStrileByteCount) F(TIFFIsTiled) F(TIFFNumberOfTiles) F(TIFFNumberOfStrips)            \
    F(TIFFReadRGBAImageOriented)
// clang-format on

enum { PEAK_BYTES_A_PIXEL = 12 };

static struct { FUNCTIONS(OPTIONAL_POINTER) } tiff;

typedef struct {
    decoding *job;
    toff_t at;
    bool overran;
    char reason[160];
} source;

static tmsize_t read_bytes(thandle_t handle, void *bytes, tmsize_t wanted) {
    source *source = handle;
    size_t at = MIN(source->at, source->job->size);
    size_t count = MIN((size_t)wanted, source->job->size - at);
    memcpy(bytes, source->job->bytes + at, count);
    source->at += count;
    source->overran |= count < (size_t)wanted;
    return (tmsize_t)count;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    source *source = handle;
    toff_t origin = whence == SEEK_CUR ? source->at : whence == SEEK_END ? source->job->size : 0;
    return source->at = origin + offset;
}

static toff_t size_of(thandle_t handle) {
    return ((source *)handle)->job->size;
}

static int close_nothing(thandle_t handle) {
    (void)handle;
    return 0;
}

/* Returning 1 keeps a message from libtiff's own handler, which prints it. */
static int keep_message(TIFF *file, void *reason, const char *module, const char *format,
                        va_list arguments) {
    (void)file;
    (void)module;
    if (reason)
        vsnprintf(reason, sizeof((source *)NULL)->reason, format, arguments);
    return 1;
}

static bool fail(const source *source) {
    return source->overran ? decoding_ends_early(source->job)
                           : decoding_fails(source->job, source->reason);
}

static bool pixels_are_in_file(TIFF *file, size_t size) {
    uint32_t parts =
        tiff.TIFFIsTiled(file) ? tiff.TIFFNumberOfTiles(file) : tiff.TIFFNumberOfStrips(file);
    for (uint32_t i = 0; i < parts; i++)
        if (tiff.TIFFGetStrileOffset(file, i) + tiff.TIFFGetStrileByteCount(file, i) > size)
            return false;
    return true;
}

static bool read_page(TIFF *file, source *source) {
    decoding *job = source->job;
    uint32_t width = 0, height = 0;
    uint16_t orientation = ORIENTATION_TOPLEFT;
    tiff.TIFFGetField(file, TIFFTAG_IMAGEWIDTH, &width);
    tiff.TIFFGetField(file, TIFFTAG_IMAGELENGTH, &height);
    tiff.TIFFGetField(file, TIFFTAG_ORIENTATION, &orientation);
    if (!decoding_admit(job, width, height, PEAK_BYTES_A_PIXEL))
        return false;
    if (!pixels_are_in_file(file, job->size))
        return decoding_ends_early(job);
    uint32_t *rgba = malloc((size_t)width * height * sizeof *rgba);
    if (!rgba)
        return OUT_OF_MEMORY(job->error);
    /* libtiff can flip but not turn. Asking for the file's own orientation leaves it all to us. */
    job->orientation = orientation;
    bool read = tiff.TIFFReadRGBAImageOriented(file, width, height, rgba, orientation, 1)
                    ? decoding_start(job, (int)width, (int)height)
                    : fail(source);
    if (read)
        blend_on_white((const uint8_t *)rgba, (size_t)width * height, true, job->image->pixels);
    free(rgba);
    return read;
}

bool read_tiff(decoding *job) {
    static const char *const names[] = {FUNCTIONS(OPTIONAL_NAME) NULL};
    static optional_library library = {"libtiff.so.6", "reading TIFF", "libtiff6", names,
                                       &tiff,          NULL,           false};
    if (!optional_load(&library, job->error))
        return false;
    source source = {.job = job};
    TIFFOpenOptions *options = tiff.TIFFOpenOptionsAlloc();
    if (!options)
        return OUT_OF_MEMORY(job->error);
    tiff.TIFFOpenOptionsSetMaxSingleMemAlloc(options, CAPTION_MAX_FILE_BYTES);
    tiff.TIFFOpenOptionsSetErrorHandlerExtR(options, keep_message, source.reason);
    tiff.TIFFOpenOptionsSetWarningHandlerExtR(options, keep_message, NULL);
    /* Read-only, so the write callback is never called. */
    TIFF *file = tiff.TIFFClientOpenExt("image", "rm", &source, read_bytes, read_bytes, seek,
                                        close_nothing, size_of, NULL, NULL, options);
    tiff.TIFFOpenOptionsFree(options);
    if (!file)
        return fail(&source);
    bool read = read_page(file, &source);
    tiff.TIFFClose(file);
    return read;
}
#else
bool read_tiff(decoding *job) {
    return FAIL(job->error, CAPTION_MISSING_LIBRARY,
                "reading TIFF needs libtiff: install libtiff-dev and build caption again");
}
#endif
