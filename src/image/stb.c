/* PNG, GIF and BMP through stb_image. */
#include "image/formats.h"

#include <stdlib.h>
#include <string.h>

/* A PNG can inflate to far more than its header says, so the header sets a cap on allocations. */
static _Thread_local size_t allocation_cap;

static void *capped_realloc(void *memory, size_t size) {
    return size <= allocation_cap ? realloc(memory, MAX(size, 1)) : NULL;
}

#define STBI_MALLOC(size) capped_realloc(NULL, size)
#define STBI_REALLOC(memory, size) capped_realloc(memory, size)
#define STBI_FREE(memory) free(memory)
#define STBI_ASSERT(condition) ((void)0)
#define STBI_ONLY_PNG
#define STBI_ONLY_GIF
#define STBI_ONLY_BMP
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STB_IMAGE_IMPLEMENTATION
#include <stb/stb_image.h>

enum { PEAK_BYTES_A_PIXEL = 16, BMP_RLE8 = 1, BMP_RLE4 = 2, BMP_OLDEST_HEADER = 12 };

/* stb_image takes missing bytes for zeros; only its callbacks show that it read past the end. */
typedef struct {
    const decoding *job;
    size_t at;
    bool overran;
} source;

static int read_bytes(void *user, char *bytes, int wanted) {
    source *source = user;
    size_t count = MIN((size_t)wanted, source->job->size - source->at);
    memcpy(bytes, source->job->bytes + source->at, count);
    source->at += count;
    source->overran |= count == 0 && wanted > 0;
    return (int)count;
}

static void skip_bytes(void *user, int count) {
    source *source = user;
    source->at = MIN(source->at + (size_t)MAX(count, 0), source->job->size);
}

static int is_at_end(void *user) {
    const source *source = user;
    return source->at == source->job->size;
}

static bool read_with_stb(decoding *job, double stated_width, double stated_height) {
    if (!decoding_admit(job, stated_width, stated_height, PEAK_BYTES_A_PIXEL))
        return false;
    /* Buffers grow by doubling, and a 16-bit RGBA pixel takes eight bytes. */
    allocation_cap = 2 * ((size_t)((stated_width + 1) * stated_height) * 8 + job->size) + (1 << 20);
    const stbi_io_callbacks callbacks = {read_bytes, skip_bytes, is_at_end};
    source source = {job, 0, false};
    int width, height, channels;
    uint8_t *rgba = stbi_load_from_callbacks(&callbacks, &source, &width, &height, &channels, 4);
    bool read = false;
    const char *reason = stbi_failure_reason();
    if (source.overran || (!rgba && reason && strcmp(reason, "outofdata") == 0))
        decoding_ends_early(job);
    else if (!rgba && reason && strcmp(reason, "outofmem") == 0)
        decoding_fails(job, "it needs more memory than its size explains, or than is free");
    else if (!rgba)
        decoding_fails(job, reason && *reason ? reason : "it is malformed");
    else if ((read = decoding_start(job, width, height)))
        blend_on_white(rgba, (size_t)width * height, false, job->image->pixels);
    stbi_image_free(rgba);
    return read;
}

static int32_t little_endian(const decoding *job, size_t at, size_t size) {
    int32_t number = 0;
    memcpy(&number, job->bytes + at, size);
    return number;
}

static uint32_t big_endian(const decoding *job, size_t at) {
    return __builtin_bswap32((uint32_t)little_endian(job, at, 4));
}

bool read_png(decoding *job) {
    double width = 0, height = 0;
    /* A chunk is a length, a name, the data and a checksum. */
    for (size_t at = 8, length; at + 12 <= job->size; at += length + 12) {
        length = big_endian(job, at);
        if (length > job->size - at - 12)
            break;
        if (memcmp(job->bytes + at + 4, "IHDR", 4) == 0 && length >= 8 && width == 0) {
            width = big_endian(job, at + 8);
            height = big_endian(job, at + 12);
        } else if (memcmp(job->bytes + at + 4, "eXIf", 4) == 0) {
            job->orientation = exif_orientation(job->bytes + at + 8, length);
        }
    }
    if (width == 0)
        return job->size < 33 ? decoding_ends_early(job) : decoding_fails(job, "it has no size");
    return read_with_stb(job, width, height);
}

bool read_gif(decoding *job) {
    if (job->size < 10)
        return decoding_ends_early(job);
    return read_with_stb(job, little_endian(job, 6, 2), little_endian(job, 8, 2));
}

bool read_bmp(decoding *job) {
    if (job->size < 34)
        return decoding_ends_early(job);
    if (little_endian(job, 14, 4) == BMP_OLDEST_HEADER)
        return read_with_stb(job, little_endian(job, 18, 2), little_endian(job, 20, 2));
    int32_t compression = little_endian(job, 30, 4);
    if (compression == BMP_RLE8 || compression == BMP_RLE4)
        return BAD_INPUT(job->error, "run-length coded (RLE) BMP is not supported; save it as PNG");
    /* A negative height means that the rows run from the top. */
    return read_with_stb(job, little_endian(job, 18, 4), (double)llabs(little_endian(job, 22, 4)));
}
