#include "image/jpeg_codes.h"

#include <string.h>

void jpeg_codes_init(jpeg_codes *codes, const uint8_t *counts, const uint8_t *symbols) {
    memset(codes->short_codes, 0, sizeof codes->short_codes);
    memcpy(codes->symbols, symbols, sizeof codes->symbols);
    int number = 0, place = 0;
    for (int length = 1; length <= LONGEST_CODE; length++, number *= 2) {
        codes->shifts[length] = place - number;
        int endings = length <= SHORT_CODE ? 1 << (SHORT_CODE - length) : 0;
        for (int i = 0; i < counts[length]; i++, number++, place++)
            for (int ending = 0; ending < endings; ending++)
                codes->short_codes[number * endings + ending] = (jpeg_code){length, symbols[place]};
        codes->ends[length] = number;
    }
}

static jpeg_leap leap_from(const jpeg_codes *codes, uint64_t bits) {
    int used = 0, terms = 0;
    while (used < LEAP_BITS && terms < ENDS_BLOCK) {
        jpeg_code code = jpeg_code_at(codes, bits << used);
        int more = jpeg_code_terms(code);
        if (!code.length || used + code.length > LEAP_BITS ||
            terms + more % ENDS_BLOCK >= BLOCK_TERMS)
            break;
        used += code.length + jpeg_value_bits(code);
        terms += more;
    }
    return (jpeg_leap){used, used ? terms : BLOCK_TERMS};
}

void jpeg_leaps_init(jpeg_leap *leaps, const jpeg_codes *codes) {
    for (uint64_t start = 0; start < 1 << LEAP_BITS; start++)
        leaps[start] = leap_from(codes, start << (64 - LEAP_BITS));
}
