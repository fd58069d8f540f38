/* The checksum of a model file, at the rate of memory. */
#ifndef HASH_H
#define HASH_H

#include <stddef.h>
#include <stdint.h>

/* The 64-bit XXH3, with no seed. */
uint64_t hash_bytes(const void *bytes, size_t size);
uint64_t hash_bytes_in_avx2(const void *bytes, size_t size);

#endif
