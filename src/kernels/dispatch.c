#include "kernels/kernels.h"
#include "platform/cores.h"
#include "platform/process.h"

#include <stdlib.h>
#include <string.h>

extern const kernels kernels_portable, kernels_neondot, kernels_i8mm, kernels_amx;
extern const kernels kernels_avx2, kernels_avxvnni, kernels_avx512bw, kernels_avx512vnni;

#if defined(__x86_64__)
#include <cpuid.h>

/* Older compilers have no name for it. It is asked once, as CPUID is slow in a virtual machine. */
static bool has_avx_vnni(void) {
    static _Atomic int known = -1;
    unsigned a, b, c, d;
    if (known < 0)
        known = __get_cpuid_count(7, 1, &a, &b, &c, &d) && (a >> 4 & 1);
    return known;
}

static bool may_use_amx(void) {
    static _Atomic int known = -1;
    unsigned a, b, c, d, tiles_and_int8 = 3U << 24;
    if (known < 0)
        known = __get_cpuid_count(7, 0, &a, &b, &c, &d) && (d & tiles_and_int8) == tiles_and_int8 &&
                request_amx_registers();
    return known;
}
#endif

const kernels *kernels_supported(int index) {
    const kernels *sets[6] = {0};
    int count = 0;
#if defined(__x86_64__)
    /* These also check that the system saves the wider registers. */
    bool has_avx2 = __builtin_cpu_supports("avx2");
    bool has_avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    bool has_vnni = has_avx512 && __builtin_cpu_supports("avx512vnni");
    if (has_vnni && may_use_amx())
        sets[count++] = &kernels_amx;
    if (has_vnni)
        sets[count++] = &kernels_avx512vnni;
    if (has_avx512)
        sets[count++] = &kernels_avx512bw;
    if (has_avx2 && has_avx_vnni())
        sets[count++] = &kernels_avxvnni;
    if (has_avx2)
        sets[count++] = &kernels_avx2;
#elif defined(__aarch64__)
    if (has_arm_dot_product() && has_arm_int8_matrices())
        sets[count++] = &kernels_i8mm;
    if (has_arm_dot_product())
        sets[count++] = &kernels_neondot;
#endif
    sets[count++] = &kernels_portable;
    return index < count ? sets[index] : NULL;
}

const kernels *kernels_choose(caption_error *error) {
    const char *wanted = environment("CAPTION_KERNELS");
    const kernels *set;
    for (int i = 0; (set = kernels_supported(i)); i++)
        if (!wanted || !*wanted || strcmp(wanted, set->name) == 0)
            return set;
    error_set(error, CAPTION_BAD_OPTION,
              "CAPTION_KERNELS is \"%.40s\", which this CPU cannot run; its fastest is %s", wanted,
              kernels_supported(0)->name);
    return NULL;
}
