/* PNG's chunks of metadata and colour, which stb_image passes over. */
#include "image/stb.h"

#include <string.h>

/* A chunk is a length, a name, the data and a checksum. */
enum { SIGNATURE_BYTES = 8, CHUNK_OVERHEAD = 12, HEADER_BYTES = 13 };

typedef struct {
    double width, height;
    int depth;
    bool is_srgb;
} png_header;

static double fraction_at(byte_span data, size_t index) {
    return read_number(data.bytes + 4 * index, 4, true) / 100000.0;
}

static byte_span skip(byte_span data, size_t count) {
    count = MIN(count, data.size);
    return (byte_span){data.bytes + count, data.size - count};
}

static byte_span after_text(byte_span data) {
    return skip(data, strnlen((const char *)data.bytes, data.size) + 1);
}

static bool has_keyword(byte_span data, const char *keyword) {
    return data.size > strlen(keyword) && memcmp(data.bytes, keyword, strlen(keyword) + 1) == 0;
}

static byte_span text_of(decoding *job, const char *name, byte_span data) {
    byte_span rest = after_text(data);
    if (strcmp(name, "tEXt") == 0)
        return rest;
    if (strcmp(name, "zTXt") == 0)
        return inflate_with_stb(job, skip(rest, 1));
    bool is_deflated = rest.size > 0 && rest.bytes[0];
    rest = after_text(after_text(skip(rest, 2))); /* a language, and the keyword in it */
    return is_deflated ? inflate_with_stb(job, rest) : rest;
}

static void read_colour_chunk(decoding *job, const char *name, byte_span data) {
    colour_space *colour = &job->colour;
    if (strcmp(name, "iCCP") == 0 && !colour->icc.bytes) {
        colour->icc = inflate_with_stb(job, skip(after_text(data), 1));
    } else if (strcmp(name, "cICP") == 0 && data.size == 4) {
        colour->primaries = data.bytes[0];
        colour->transfer = data.bytes[1];
    } else if (strcmp(name, "gAMA") == 0 && data.size == 4 && fraction_at(data, 0) > 0) {
        colour->gamma = 1 / fraction_at(data, 0);
    } else if (strcmp(name, "cHRM") == 0 && data.size == 32) {
        for (int i = 0; i < COUNT_OF(colour->chromaticities); i++)
            colour->chromaticities[i] = fraction_at(data, i);
    }
}

static void read_chunk(decoding *job, png_header *header, const char *name, byte_span data) {
    bool is_text = !strcmp(name, "tEXt") || !strcmp(name, "zTXt") || !strcmp(name, "iTXt");
    if (strcmp(name, "IHDR") == 0 && data.size >= HEADER_BYTES && header->width == 0) {
        header->width = read_number(data.bytes, 4, true);
        header->height = read_number(data.bytes + 4, 4, true);
        header->depth = data.bytes[8];
    } else if (strcmp(name, "eXIf") == 0) {
        job->exif = data;
    } else if (strcmp(name, "sRGB") == 0) {
        header->is_srgb = true;
    } else if (is_text && has_keyword(data, "XML:com.adobe.xmp") && !job->xmp.bytes) {
        job->xmp = text_of(job, name, data);
    } else if (is_text && has_keyword(data, "Description") && !job->description.bytes) {
        job->description = text_of(job, name, data);
    } else {
        read_colour_chunk(job, name, data);
    }
}

bool read_png(decoding *job) {
    png_header header = {0};
    for (size_t at = SIGNATURE_BYTES; at + CHUNK_OVERHEAD <= job->size;) {
        size_t length = read_number(job->bytes + at, 4, true);
        if (length > job->size - at - CHUNK_OVERHEAD)
            break;
        char name[5] = {0};
        memcpy(name, job->bytes + at + 4, 4);
        read_chunk(job, &header, name, (byte_span){job->bytes + at + 8, length});
        at += length + CHUNK_OVERHEAD;
    }
    if (header.is_srgb) {
        job->colour.gamma = 0;
        job->colour.chromaticities[1] = 0;
    }
    if (header.width > 0)
        return read_with_stb(job, header.width, header.height, header.depth == 16);
    if (job->size < SIGNATURE_BYTES + CHUNK_OVERHEAD + HEADER_BYTES)
        return decoding_ends_early(job);
    return decoding_fails(job, "it has no size");
}
