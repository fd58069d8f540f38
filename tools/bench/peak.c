#include "peak.h"

#include "kernels/amx_shapes.h"
#include "platform/process.h"

#include <stdlib.h>
#include <string.h>

enum { REPEATS = 1000000, BLOCK_BYTES = 1 << 28 };

#if defined(__x86_64__)
#define FIRST(r, sum) "vpmaddubsw %%" r "14, %%" r "15, %%" r #sum "\n"
#define NEXT(r, sum) FIRST(r, 12) "vpaddw %%" r "12, %%" r #sum ", %%" r #sum "\n"
#define WIDEN(r, sum, wide)                                                                        \
    "vpmaddwd %%" r "13, %%" r #sum ", %%" r "12\n vpaddd %%" r "12, %%" r #wide ", %%" r #wide "\n"
#define DOT(r, sum) "vpdpbusd %%" r "14, %%" r "15, %%" r #sum "\n"
#define SHORT_DOT(r, sum) "%{vex%} " DOT(r, sum)
#define SIX(step, r) step(r, 0) step(r, 1) step(r, 2) step(r, 3) step(r, 4) step(r, 5)
#define TWELVE(step, r)                                                                            \
    SIX(step, r) step(r, 6) step(r, 7) step(r, 8) step(r, 9) step(r, 10) step(r, 11)
/* Without VNNI, four products are added in 16 bits before each widening. */
#define THREE_WIDENED(r, a, b, c, x, y, z) WIDEN(r, a, x) WIDEN(r, b, y) WIDEN(r, c, z)
#define FOUR_PRODUCTS(r) SIX(FIRST, r) SIX(NEXT, r) SIX(NEXT, r) SIX(NEXT, r)
#define SPANS(r)                                                                                   \
    FOUR_PRODUCTS(r) THREE_WIDENED(r, 0, 1, 2, 6, 7, 8) THREE_WIDENED(r, 3, 4, 5, 9, 10, 11)
// NOLINTBEGIN(bugprone-macro-parentheses): asm takes a bare string
#define RUN(code)                                                                                  \
    for (int i = 0; i < REPEATS; i++)                                                              \
    __asm__ volatile(code ::                                                                       \
                         : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
                           "xmm9", "xmm10", "xmm11", "xmm12")
// NOLINTEND(bugprone-macro-parentheses)

/* On zeros the CPU might draw less power, and so run faster than on real weights. */
static void spin_amx(void) {
    uint8_t bytes[AMX_LINES * AMX_BYTES];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i * 2654435761U >> 13);
    tile_shapes found = shape_tiles(AMX_LINES, AMX_BYTES);
    LOAD_TILE(4, bytes, AMX_BYTES);
    LOAD_TILE(6, bytes, AMX_BYTES);
    for (int i = 0; i < REPEATS; i++) {
        ADD_TILE_PRODUCT(us, 0, 4, 6);
        ADD_TILE_PRODUCT(us, 1, 4, 6);
    }
    CONFIGURE_TILES(found);
}

/* Returns the multiply-adds of one repeat. */
static int spin(const char *kernels) {
    int work;
    if (strcmp(kernels, "amx") == 0) {
        spin_amx();
        work = 2 * AMX_LINES * AMX_BYTES * PANEL;
    } else if (strcmp(kernels, "avx512vnni") == 0) {
        RUN(TWELVE(DOT, "zmm"));
        work = 12 * 64;
    } else if (strcmp(kernels, "avx512bw") == 0) {
        RUN(SPANS("zmm"));
        work = 24 * 64;
    } else if (strcmp(kernels, "avxvnni") == 0) {
        RUN(TWELVE(SHORT_DOT, "ymm"));
        work = 12 * 32;
    } else if (strcmp(kernels, "avx2") == 0) {
        RUN(SPANS("ymm"));
        work = 24 * 32;
    } else {
        return 0;
    }
    __asm__ volatile("vzeroupper");
    return work;
}
#else
static int spin(const char *kernels) {
    (void)kernels;
    return 0;
}
#endif

double peak_rate(const char *kernels) {
    double start = seconds_now(), work = (double)spin(kernels) * REPEATS;
    return work > 0 ? work / (seconds_now() - start) : 0;
}

double memory_rate(void) {
    static char *block;
    if (!block && (block = malloc(BLOCK_BYTES)))
        memset(block, 1, BLOCK_BYTES);
    double start = seconds_now();
    if (!block || memchr(block, 0, BLOCK_BYTES))
        return 0;
    return BLOCK_BYTES / (seconds_now() - start);
}
