/* The few whole-number instructions that the x86 products need, at either width. The including
 * file sets VECTOR_LANES, and HAS_VNNI. */
#ifndef X86_VECTORS_H
#define X86_VECTORS_H

#include "kernels/tile.h"

#include <immintrin.h>

#if VECTOR_LANES == 16
typedef __m512i raw;
#define AT_WIDTH(name) _mm512_##name
#define ENCODING ""
#define REGISTER "v"
#else
typedef __m256i raw;
#define AT_WIDTH(name) _mm256_##name
#define ENCODING "%{vex%} " /* or the assembler would choose AVX-512's form */
#define REGISTER "x"
#endif

INLINE ints load_ints(const void *bytes) {
    ints lanes;
    memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
}

INLINE ints splat_group(const void *bytes) {
    return splat_int(load_group(bytes));
}

INLINE floats to_floats(ints whole) {
    return __builtin_convertvector(whole, floats);
}

#if HAS_VNNI && defined(__AVX2__)
/* Around the intrinsics, gcc 12 copies each sum to another register and back. */
INLINE ints add_byte_products(ints sums, ints unsigned_bytes, ints signed_bytes) {
    __asm__(ENCODING "vpdpbusd %2, %1, %0"
            : "+" REGISTER(sums)
            : REGISTER(unsigned_bytes), REGISTER(signed_bytes));
    return sums;
}

INLINE ints add_pair_products(ints sums, ints a, ints b) {
    __asm__(ENCODING "vpdpwssd %2, %1, %0" : "+" REGISTER(sums) : REGISTER(a), REGISTER(b));
    return sums;
}
#elif HAS_VNNI /* over the tests' emulation */
INLINE ints add_byte_products(ints sums, ints unsigned_bytes, ints signed_bytes) {
    return (ints)AT_WIDTH(dpbusd_epi32)((raw)sums, (raw)unsigned_bytes, (raw)signed_bytes);
}

INLINE ints add_pair_products(ints sums, ints a, ints b) {
    return (ints)AT_WIDTH(dpwssd_epi32)((raw)sums, (raw)a, (raw)b);
}
#else
/* Holds a value in a register and in order; otherwise the compiler regroups the sums and spills. */
INLINE ints pinned(ints lanes) {
    __asm__ volatile("" : "+" REGISTER(lanes));
    return lanes;
}

/* Gives pairs of 16-bit sums, which saturate. */
INLINE ints multiply_bytes(ints unsigned_bytes, ints signed_bytes) {
    return (ints)AT_WIDTH(maddubs_epi16)((raw)unsigned_bytes, (raw)signed_bytes);
}

INLINE ints add_pairs(ints a, ints b) {
    return (ints)AT_WIDTH(add_epi16)((raw)a, (raw)b);
}

INLINE ints multiply_pairs_wrapping(ints a, ints b) {
    return (ints)AT_WIDTH(mullo_epi16)((raw)a, (raw)b);
}

/* In place, as gcc 12 would add into another register and copy back. */
INLINE ints add_pair_products(ints sums, ints a, ints b) {
    ints products = (ints)AT_WIDTH(madd_epi16)((raw)a, (raw)b);
    __asm__ volatile("vpaddd %1, %0, %0" : "+" REGISTER(sums) : REGISTER(products));
    return sums;
}

INLINE ints widened(ints pairs) {
    return (ints)AT_WIDTH(madd_epi16)((raw)pairs, (raw)splat_int(0x10001));
}

INLINE ints add_widened(ints sums, ints pairs) {
    return add_pair_products(sums, pairs, splat_int(0x10001));
}
#endif

/* A vector of bytes as floats, and a panel of floats as bytes, rounded and clamped. */
#if VECTOR_LANES == 16
INLINE floats load_levels(const uint8_t *bytes) {
    return to_floats((ints)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)bytes)));
}

INLINE void store_levels(uint8_t *bytes, const floats *panel) {
    raw levels = _mm512_max_epi32(_mm512_cvtps_epi32(panel[0]), (raw){0});
    _mm_storeu_si128((__m128i *)bytes, _mm512_cvtusepi32_epi8(levels));
}
#else
INLINE floats load_levels(const uint8_t *bytes) {
    return to_floats((ints)_mm256_cvtepu8_epi32(_mm_loadu_si64(bytes)));
}

/* Packing works within a vector's halves, so a permutation restores the order. */
INLINE void store_levels(uint8_t *bytes, const floats *panel) {
    raw words = _mm256_packs_epi32(_mm256_cvtps_epi32(panel[0]), _mm256_cvtps_epi32(panel[1]));
    raw levels = _mm256_permutevar8x32_epi32(_mm256_packus_epi16(words, words),
                                             _mm256_setr_epi32(0, 4, 1, 5, 0, 0, 0, 0));
    _mm_storeu_si128((__m128i *)bytes, _mm256_castsi256_si128(levels));
}
#endif

#endif
