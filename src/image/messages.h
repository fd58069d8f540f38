/* What the library and the program caption-decode say to each other. One run reads one file:
 *
 *     program: greeting
 *     library: request, and the file's bytes
 *     program: a reply that asks for room, to which the library says one byte; any number of times
 *     program: the last reply, and then the pixels, or the blocks that lie outside the file
 */
#ifndef MESSAGES_H
#define MESSAGES_H

#include "image/formats.h"

#include <limits.h>

/* A program that was linked statically may meet a later caption-decode, so any change to this file
 * takes a new number. */
#define DECODER_PROTOCOL "caption-decode 1"

enum { LONGEST_NOTE = 160, METADATA_BLOCKS = 4 };

typedef struct {
    char protocol[32];
    char scratch_folder[LONGEST_PATH]; /* which the library removes if the program could not */
} decoder_greeting;

typedef struct {
    uint64_t size;
    int32_t min_side, threads, wants_pixels;
    double seconds, bytes; /* its limits, before any more for a large picture */
} decoder_request;

typedef enum { REPLY_NEEDS_ROOM, REPLY_FAILED, REPLY_IMAGE, REPLY_METADATA } reply_kind;

#define OUTSIDE_THE_FILE UINT64_MAX

typedef struct {
    int32_t kind, width, height, is_reduced;
    uint64_t room;
    struct {
        uint64_t start, size; /* in the file, as a TIFF's Exif is all of it */
    } blocks[METADATA_BLOCKS];
    caption_error error;
    char note[LONGEST_NOTE];
} decoder_reply;

static inline byte_span *metadata_block(decoding *job, int index) {
    byte_span *const blocks[METADATA_BLOCKS] = {&job->exif, &job->xmp, &job->iptc,
                                                &job->description};
    return blocks[index];
}

#endif
