/* libdeflate compresses. It is several times as quick as the deflate inside any PNG library. */
#include "report/canvas.h"

#include <libdeflate.h>
#include <string.h>

enum { FILTER_UP = 2, QUICKEST = 1, CHUNK_HEAD = 8, MOST_FRAMING = 64 };

static uint8_t *put_number(uint8_t *at, uint32_t number) {
    for (int shift = 24; shift >= 0; shift -= 8)
        *at++ = (uint8_t)(number >> shift);
    return at;
}

/* Its data are in place already. Returns where the next one starts. */
static uint8_t *close_chunk(uint8_t *chunk, const char type[4], size_t size) {
    uint8_t *named = put_number(chunk, size);
    memcpy(named, type, 4);
    return put_number(named + 4 + size, libdeflate_crc32(0, named, 4 + size));
}

static void filter_rows(const canvas *canvas, uint8_t *restrict rows) {
    size_t pitch = (size_t)canvas->width * 3;
    *rows++ = FILTER_UP;
    rows = mempcpy(rows, canvas->pixels, pitch);
    for (size_t y = 1; y < (size_t)canvas->height; y++, rows += pitch) {
        const uint8_t *above = canvas->pixels + (y - 1) * pitch;
        *rows++ = FILTER_UP;
        for (size_t i = 0; i < pitch; i++)
            rows[i] = above[pitch + i] - above[i];
    }
}

bool write_png(sink *sink, const char *name, const canvas *canvas, caption_error *error) {
    static const uint8_t SIGNATURE[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n'};
    static const uint8_t EIGHT_BIT_RGB[] = {8, 2, 0, 0, 0};
    size_t size = ((size_t)canvas->width * 3 + 1) * canvas->height;
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(QUICKEST);
    size_t room = compressor ? libdeflate_zlib_compress_bound(compressor, size) : 0;
    uint8_t *rows = compressor ? malloc(size + room + MOST_FRAMING) : NULL;
    if (!rows) {
        libdeflate_free_compressor(compressor);
        return OUT_OF_MEMORY(error);
    }
    uint8_t *file = rows + size;
    filter_rows(canvas, rows);
    uint8_t *chunk = mempcpy(file, SIGNATURE, sizeof SIGNATURE);
    uint8_t *format = put_number(put_number(chunk + CHUNK_HEAD, canvas->width), canvas->height);
    memcpy(format, EIGHT_BIT_RGB, sizeof EIGHT_BIT_RGB);
    chunk = close_chunk(chunk, "IHDR", 13);
    size = libdeflate_zlib_compress(compressor, rows, size, chunk + CHUNK_HEAD, room);
    libdeflate_free_compressor(compressor);
    chunk = close_chunk(close_chunk(chunk, "IDAT", size), "IEND", 0);
    bool written = sink->write(sink, name, file, chunk - file, error);
    free(rows);
    return written;
}
