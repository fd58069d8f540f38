/* Reads a baseline JPEG's scan for the first term of each block, which gives the block's mean. The
 * scan is a row of units, each a few blocks of every component. */
#ifndef JPEG_SCAN_H
#define JPEG_SCAN_H

#include "image/formats.h"
#include "image/jpeg_codes.h"

enum { MOST_UNIT_BLOCKS = 10 };

typedef struct {
    jpeg_codes first, others; /* of a block's terms */
    jpeg_leap leaps[1 << LEAP_BITS];
} jpeg_coding;

typedef struct {
    byte_span data; /* from the scan's start to the file's end */
    size_t units;
    size_t interval; /* units from one restart marker to the next, or all of them */
    int unit_blocks;
    const jpeg_coding *codings[MOST_UNIT_BLOCKS];
} jpeg_scan;

/* Fills `changes`, [units][unit_blocks], with how each first term differs from the one before it in
 * its component. False if the scan breaks a rule, or there is no memory. */
bool jpeg_scan_read(const jpeg_scan *scan, int threads, int16_t *changes);

#endif
