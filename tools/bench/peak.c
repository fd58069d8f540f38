#include "peak.h"

#include "platform/process.h"

#include <string.h>

enum { REPEATS = 1000000 };

#if defined(__x86_64__)
#define FIRST(sum) "vpmaddubsw %%ymm14, %%ymm15, %%ymm" #sum "\n"
#define NEXT(sum)                                                                                  \
    "vpmaddubsw %%ymm14, %%ymm15, %%ymm12\n vpaddw %%ymm12, %%ymm" #sum ", %%ymm" #sum "\n"
#define WIDEN(sum, wide)                                                                           \
    "vpmaddwd %%ymm13, %%ymm" #sum ", %%ymm12\n vpaddd %%ymm12, %%ymm" #wide ", %%ymm" #wide "\n"
#define DOT(sum) "vpdpbusd %%zmm14, %%zmm15, %%zmm" #sum "\n"
#define SIX(step) step(0) step(1) step(2) step(3) step(4) step(5)
#define WIDEN_SIX WIDEN(0, 6) WIDEN(1, 7) WIDEN(2, 8) WIDEN(3, 9) WIDEN(4, 10) WIDEN(5, 11)
// NOLINTBEGIN(bugprone-macro-parentheses): asm takes a bare string
#define RUN(code)                                                                                  \
    for (int i = 0; i < REPEATS; i++)                                                              \
    __asm__ volatile(code ::                                                                       \
                         : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
                           "xmm9", "xmm10", "xmm11", "xmm12")
// NOLINTEND(bugprone-macro-parentheses)

/* Returns the multiply-adds of one repeat. */
static int spin(const char *kernels, int span) {
    int work;
    if (strcmp(kernels, "avx512vnni") == 0) {
        RUN(SIX(DOT) DOT(6) DOT(7) DOT(8) DOT(9) DOT(10) DOT(11));
        work = 12 * 64;
    } else if (strcmp(kernels, "avx2") != 0) {
        return 0;
    } else if (span == 1) {
        RUN(SIX(FIRST) WIDEN_SIX SIX(FIRST) WIDEN_SIX);
        work = 12 * 32;
    } else {
        RUN(SIX(FIRST) SIX(NEXT) SIX(NEXT) SIX(NEXT) WIDEN_SIX);
        work = 24 * 32;
    }
    __asm__ volatile("vzeroupper");
    return work;
}
#else
static int spin(const char *kernels, int span) {
    (void)kernels;
    (void)span;
    return 0;
}
#endif

double peak_rate(const char *kernels, int span) {
    double start = seconds_now(), work = (double)spin(kernels, span) * REPEATS;
    return work > 0 ? work / (seconds_now() - start) : 0;
}
