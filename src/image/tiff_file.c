#if __has_include(<tiffio.h>)
#include "image/tiff_file.h"

#include <stdio.h>
#include <string.h>

tiff_functions libtiff;

static tmsize_t read_bytes(thandle_t handle, void *bytes, tmsize_t wanted) {
    tiff_file *file = handle;
    size_t at = MIN(file->at, file->job->size);
    size_t count = MIN((size_t)wanted, file->job->size - at);
    memcpy(bytes, file->job->bytes + at, count);
    file->at += count;
    file->overran |= count < (size_t)wanted;
    return (tmsize_t)count;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    tiff_file *file = handle;
    if (whence == SEEK_CUR)
        offset += file->at;
    if (whence == SEEK_END)
        offset += file->job->size;
    file->at = offset;
    return offset;
}

static toff_t size_of(thandle_t handle) {
    return ((tiff_file *)handle)->job->size;
}

static int close_nothing(thandle_t handle) {
    (void)handle;
    return 0;
}

#if HAS_LIBTIFF_4_5
#define SONAME_NUMBER "6"

/* Returning 1 keeps a message from libtiff's own handler, which prints it. */
static int keep_message(TIFF *handle, void *reason, const char *module, const char *format,
                        va_list arguments) {
    (void)handle;
    (void)module;
    if (reason)
        vsnprintf(reason, sizeof((tiff_file *)NULL)->reason, format, arguments);
    return 1;
}

/* Read-only, so the write callback is never called. */
static TIFF *open_quietly(tiff_file *file) {
    TIFFOpenOptions *options = libtiff.TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    libtiff.TIFFOpenOptionsSetMaxSingleMemAlloc(options, CAPTION_MAX_FILE_BYTES);
    libtiff.TIFFOpenOptionsSetErrorHandlerExtR(options, keep_message, file->reason);
    libtiff.TIFFOpenOptionsSetWarningHandlerExtR(options, keep_message, NULL);
    TIFF *handle = libtiff.TIFFClientOpenExt("image", "rm", file, read_bytes, read_bytes, seek,
                                             close_nothing, size_of, NULL, NULL, options);
    libtiff.TIFFOpenOptionsFree(options);
    return handle;
}
#else
#define SONAME_NUMBER "5"

/* All threads share these handlers, so a failure goes without its reason. */
static TIFF *open_quietly(tiff_file *file) {
    libtiff.TIFFSetErrorHandler(NULL);
    libtiff.TIFFSetWarningHandler(NULL);
    return libtiff.TIFFClientOpen("image", "rm", file, read_bytes, read_bytes, seek, close_nothing,
                                  size_of, NULL, NULL);
}
#endif

bool tiff_open(tiff_file *file, decoding *job) {
    static const char *const names[] = {TIFF_FUNCTIONS(OPTIONAL_NAME) NULL};
    static optional_library library = {"tiff",   SONAME_NUMBER, "reading TIFF", names,
                                       &libtiff, NULL,          false};
    if (!optional_load(&library, job->error))
        return false;
    *file = (tiff_file){.job = job, .reason = "it is malformed"};
    file->handle = open_quietly(file);
    if (!file->handle)
        return tiff_fails(file);
    return true;
}

bool tiff_fails(const tiff_file *file) {
    if (file->overran)
        return decoding_ends_early(file->job);
    return decoding_fails(file->job, file->reason);
}

int tiff_short(const tiff_file *file, uint32_t tag) {
    uint16_t value = 0;
    libtiff.TIFFGetFieldDefaulted(file->handle, tag, &value);
    return value;
}

uint32_t tiff_long(const tiff_file *file, uint32_t tag) {
    uint32_t value = 0;
    libtiff.TIFFGetFieldDefaulted(file->handle, tag, &value);
    return value;
}
#endif
