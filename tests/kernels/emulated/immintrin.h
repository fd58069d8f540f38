/* The AVX-512 intrinsics that our kernel uses, lane by lane, so that its logic is tested on any
 * CPU: qemu 7 has no AVX-512. */
// NOLINTBEGIN(bugprone-reserved-identifier)
#include <math.h>
#include <stdint.h>
#include <string.h>

typedef float __m512 __attribute__((vector_size(64)));
typedef int32_t __m512i __attribute__((vector_size(64)));
typedef uint8_t __m128i __attribute__((vector_size(16), aligned(1)));

#define LANEWISE(type, value)                                                                      \
    ({                                                                                             \
        type lanes;                                                                                \
        for (int lane = 0; lane < 16; lane++)                                                      \
            lanes[lane] = (value);                                                                 \
        lanes;                                                                                     \
    })
#define LOADED(type, address)                                                                      \
    ({                                                                                             \
        type loaded;                                                                               \
        memcpy(&loaded, address, sizeof loaded);                                                   \
        loaded;                                                                                    \
    })

#define _mm_loadu_si128(address) LOADED(__m128i, address)
#define _mm_storeu_si128(address, value) (*(address) = (value))
#define _mm512_cvtepu8_epi32(a) __builtin_convertvector(a, __m512i)

static inline __m512i _mm512_cvtps_epi32(__m512 a) {
    return LANEWISE(__m512i, (int32_t)lrintf(a[lane]));
}

static inline __m512i _mm512_max_epi32(__m512i a, __m512i b) {
    return LANEWISE(__m512i, a[lane] > b[lane] ? a[lane] : b[lane]);
}

static inline __m128i _mm512_cvtusepi32_epi8(__m512i a) {
    return LANEWISE(__m128i, (uint32_t)a[lane] > 255 ? 255 : (uint8_t)a[lane]);
}

static inline __m512i _mm512_dpbusd_epi32(__m512i sums, __m512i bytes, __m512i weights) {
    for (int lane = 0; lane < 16; lane++)
        for (int shift = 0; shift < 32; shift += 8)
            sums[lane] += (uint8_t)(bytes[lane] >> shift) * (int8_t)(weights[lane] >> shift);
    return sums;
}

static inline __m512i _mm512_dpwssd_epi32(__m512i sums, __m512i a, __m512i b) {
    for (int lane = 0; lane < 16; lane++)
        for (int shift = 0; shift < 32; shift += 16)
            sums[lane] += (int16_t)(a[lane] >> shift) * (int16_t)(b[lane] >> shift);
    return sums;
}
// NOLINTEND(bugprone-reserved-identifier)
