#include "kernels/kernels.h"
#include "platform/cores.h"

#include <stdlib.h>
#include <string.h>

extern const kernels kernels_portable, kernels_avx2, kernels_avx512vnni, kernels_neondot;

const kernels *kernels_supported(int index) {
    const kernels *sets[4] = {0};
    int count = 0;
#if defined(__x86_64__)
    /* These also check that the system saves the wider registers. */
    if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl"))
        sets[count++] = &kernels_avx512vnni;
    if (__builtin_cpu_supports("avx2"))
        sets[count++] = &kernels_avx2;
#elif defined(__aarch64__)
    if (has_arm_dot_product())
        sets[count++] = &kernels_neondot;
#endif
    sets[count++] = &kernels_portable;
    return index < count ? sets[index] : NULL;
}

const kernels *kernels_choose(caption_error *error) {
    const char *wanted = getenv("CAPTION_KERNELS");
    const kernels *set;
    for (int i = 0; (set = kernels_supported(i)); i++)
        if (!wanted || !*wanted || strcmp(wanted, set->name) == 0)
            return set;
    error_set(error, CAPTION_BAD_OPTION,
              "CAPTION_KERNELS is \"%.40s\", which this CPU cannot run; its fastest is %s", wanted,
              kernels_supported(0)->name);
    return NULL;
}
