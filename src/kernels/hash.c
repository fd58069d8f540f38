#include "kernels/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(const void *bytes, size_t size) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2"))
        return hash_bytes_in_avx2(bytes, size);
#endif
    return XXH3_64bits(bytes, size);
}
