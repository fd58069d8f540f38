/* A JPEG's Huffman codes, in tables for passing over a block's terms without working them out. */
#ifndef JPEG_CODES_H
#define JPEG_CODES_H

#include <stdint.h>

enum { LONGEST_CODE = 16, SHORT_CODE = 9, LEAP_BITS = 12, BLOCK_TERMS = 64 };

/* Its value's bits follow it. */
typedef struct {
    uint8_t length; /* 0 if the bits are no code */
    uint8_t symbol; /* the zeros before its term, times 16, plus the length of the term's value */
} jpeg_code;

typedef struct {
    jpeg_code short_codes[1 << SHORT_CODE];
    /* For each length, the first number that is too large to be a code, and from a code to its
     * symbol's place. */
    int32_t ends[LONGEST_CODE + 1], shifts[LONGEST_CODE + 1];
    uint8_t symbols[256];
} jpeg_codes;

/* Past every code that lies within the next LEAP_BITS, and their values. Where there is no such
 * code, it has no bits and a whole block's terms. */
typedef struct {
    uint8_t bits;
    uint8_t terms; /* plus ENDS_BLOCK, if the last code says that all further terms are zero */
} jpeg_leap;

enum { ENDS_BLOCK = 2 * BLOCK_TERMS };

/* `counts[n]` codes have n bits. libjpeg must have accepted the table. */
void jpeg_codes_init(jpeg_codes *codes, const uint8_t *counts, const uint8_t *symbols);
void jpeg_leaps_init(jpeg_leap *leaps, const jpeg_codes *codes);

/* The code at the top of `bits`. */
static inline jpeg_code jpeg_code_at(const jpeg_codes *codes, uint64_t bits) {
    jpeg_code code = codes->short_codes[bits >> (64 - SHORT_CODE)];
    for (int length = SHORT_CODE + 1; !code.length && length <= LONGEST_CODE; length++) {
        int32_t number = (int32_t)(bits >> (64 - length));
        if (number < codes->ends[length])
            code = (jpeg_code){length, codes->symbols[number + codes->shifts[length]]};
    }
    return code;
}

static inline int jpeg_value_bits(jpeg_code code) {
    return code.symbol & 15;
}

/* As a leap counts them. Fifteen zeros with no value stand for sixteen. */
static inline int jpeg_code_terms(jpeg_code code) {
    int zeros = code.symbol >> 4;
    return jpeg_value_bits(code) > 0 || zeros == 15 ? zeros + 1 : ENDS_BLOCK;
}

#endif
