/* xxHash uses the widest vectors that it is compiled for. */
#include "kernels/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes_in_avx2(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}
