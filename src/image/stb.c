/* PNG, GIF and BMP through stb_image. */
#include "image/stb.h"

#include "image/raster.h"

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

enum { LARGEST_INFLATED = 16 << 20 };
enum { PEAK_BYTES_A_PIXEL = 20, BMP_RLE8 = 1, BMP_RLE4 = 2, BMP_OLDEST_HEADER = 12 };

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

static const stbi_io_callbacks CALLBACKS = {read_bytes, skip_bytes, is_at_end};

static bool admit(decoding *job, double width, double height) {
    if (!decoding_admit(job, width, height, PEAK_BYTES_A_PIXEL))
        return false;
    /* Buffers grow by doubling, and a 16-bit RGBA pixel takes eight bytes. */
    allocation_cap = 2 * ((size_t)((width + 1) * height) * 8 + job->size) + (1 << 20);
    return true;
}

static bool report_failure(const source *source) {
    const char *reason = stbi_failure_reason();
    if (!reason || !*reason)
        reason = "it is malformed";
    if (source->overran || strcmp(reason, "outofdata") == 0)
        return decoding_ends_early(source->job);
    if (strcmp(reason, "outofmem") == 0)
        reason = "it needs more memory than its size explains, or than is free";
    return decoding_fails(source->job, reason);
}

bool read_with_stb(decoding *job, double width, double height, bool has_16_bits) {
    if (!admit(job, width, height))
        return false;
    source source = {job, 0, false};
    raster rgba = {.colours = RGB, .alpha = ALPHA_STRAIGHT, .type = SAMPLE_8_BITS};
    int channels;
    if (has_16_bits) {
        rgba.type = SAMPLE_16_BITS;
        rgba.samples = stbi_load_16_from_callbacks(&CALLBACKS, &source, &rgba.width, &rgba.height,
                                                   &channels, 4);
    } else {
        rgba.samples =
            stbi_load_from_callbacks(&CALLBACKS, &source, &rgba.width, &rgba.height, &channels, 4);
    }
    bool is_whole = rgba.samples && !source.overran;
    bool read = is_whole ? decoding_take_raster(job, rgba) : report_failure(&source);
    stbi_image_free(rgba.samples);
    return read;
}

byte_span inflate_with_stb(decoding *job, byte_span deflated) {
    allocation_cap = LARGEST_INFLATED;
    int size = 0;
    char *bytes = stbi_zlib_decode_malloc((const char *)deflated.bytes, (int)deflated.size, &size);
    byte_span kept = decoding_keep(job, bytes, size);
    free(bytes);
    return kept.bytes ? kept : (byte_span){deflated.bytes, 0};
}

static int32_t little_endian(const decoding *job, size_t at, int size) {
    return (int32_t)read_number(job->bytes + at, size, false);
}

/* Frame by frame, as stb_image's public way to an animation holds all its frames at once. */
static bool read_frames(decoding *job, stbi__gif *gif) {
    source source = {job, 0, false};
    stbi__context context;
    stbi__start_callbacks(&context, (stbi_io_callbacks *)&CALLBACKS, &source);
    frame_choice choice = {0};
    for (;;) {
        int channels;
        uint8_t *rgba = stbi__gif_load_next(&context, gif, &channels, 4, NULL);
        bool is_at_last = rgba == (uint8_t *)&context;
        if (!rgba || is_at_last || source.overran)
            return job->image || report_failure(&source);
        raster frame = {gif->w, gif->h, RGB, ALPHA_STRAIGHT, SAMPLE_8_BITS, .samples = rgba};
        if (!frame_choice_offer(&choice, job, frame))
            return job->image != NULL;
    }
}

bool read_gif(decoding *job) {
    if (job->size < 10)
        return decoding_ends_early(job);
    if (!admit(job, little_endian(job, 6, 2), little_endian(job, 8, 2)))
        return false;
    stbi__gif gif = {0};
    bool read = read_frames(job, &gif);
    free(gif.out);
    free(gif.history);
    free(gif.background);
    return read;
}

bool read_bmp(decoding *job) {
    if (job->size < 34)
        return decoding_ends_early(job);
    if (little_endian(job, 14, 4) == BMP_OLDEST_HEADER)
        return read_with_stb(job, little_endian(job, 18, 2), little_endian(job, 20, 2), false);
    /* A negative height means that the rows run from the top. */
    double width = little_endian(job, 18, 4), height = (double)llabs(little_endian(job, 22, 4));
    int32_t compression = little_endian(job, 30, 4);
    if (compression != BMP_RLE8 && compression != BMP_RLE4)
        return read_with_stb(job, width, height, false);
    if ((uint32_t)little_endian(job, 2, 4) > job->size)
        return decoding_ends_early(job);
    return read_rle_bmp(job, width, height);
}
