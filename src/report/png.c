/* ISA-L compresses. On photos it is over twice as quick as libdeflate, for files 5% larger. */
#include "report/canvas.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <string.h>

enum { FILTER_UP = 2, CHUNK_HEAD = 8, MOST_FRAMING = 64 };

static uint8_t *put_number(uint8_t *at, uint32_t number) {
    for (int shift = 24; shift >= 0; shift -= 8)
        *at++ = (uint8_t)(number >> shift);
    return at;
}

/* Its data are in place already. Returns where the next one starts. */
static uint8_t *close_chunk(uint8_t *chunk, const char type[4], size_t size) {
    uint8_t *named = put_number(chunk, size);
    memcpy(named, type, 4);
    return put_number(named + 4 + size, crc32_gzip_refl(0, named, 4 + size));
}

static void filter_rows(const canvas *canvas, uint8_t *restrict rows) {
    size_t pitch = (size_t)canvas->width * 3;
    *rows++ = FILTER_UP;
    memcpy(rows, canvas->pixels, pitch);
    rows += pitch;
    for (size_t y = 1; y < (size_t)canvas->height; y++, rows += pitch) {
        const uint8_t *above = canvas->pixels + (y - 1) * pitch;
        *rows++ = FILTER_UP;
        for (size_t i = 0; i < pitch; i++)
            rows[i] = above[pitch + i] - above[i];
    }
}

/* Returns the compressed size, or 0 without memory. */
static size_t compress(uint8_t *rows, size_t size, uint8_t *target, size_t room) {
    struct {
        struct isal_zstream stream;
        uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
    } *work = malloc(sizeof *work);
    if (!work)
        return 0;
    struct isal_zstream *stream = &work->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = work->tables;
    stream->level_buf_size = sizeof work->tables;
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = rows;
    stream->avail_in = size;
    stream->next_out = target;
    stream->avail_out = room;
    size_t written = isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
    free(work);
    return written;
}

bool write_png(sink *sink, const char *name, const canvas *canvas, caption_error *error) {
    static const uint8_t SIGNATURE[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n'};
    static const uint8_t EIGHT_BIT_RGB[] = {8, 2, 0, 0, 0};
    size_t size = ((size_t)canvas->width * 3 + 1) * canvas->height;
    size_t room = size + size / 1000 + MOST_FRAMING; /* at worst, stored with 5 bytes a block */
    SCOPED uint8_t *rows = malloc(size + room + MOST_FRAMING);
    if (!rows)
        return OUT_OF_MEMORY(error);
    uint8_t *file = rows + size;
    filter_rows(canvas, rows);
    memcpy(file, SIGNATURE, sizeof SIGNATURE);
    uint8_t *chunk = file + sizeof SIGNATURE;
    uint8_t *format = put_number(put_number(chunk + CHUNK_HEAD, canvas->width), canvas->height);
    memcpy(format, EIGHT_BIT_RGB, sizeof EIGHT_BIT_RGB);
    chunk = close_chunk(chunk, "IHDR", 13);
    size = compress(rows, size, chunk + CHUNK_HEAD, room);
    if (size == 0)
        return OUT_OF_MEMORY(error);
    chunk = close_chunk(close_chunk(chunk, "IDAT", size), "IEND", 0);
    return sink->write(sink, name, file, chunk - file, error);
}
