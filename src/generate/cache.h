/* Keeps work that a later request may need again, and drops what was longest unused. */
#ifndef CACHE_H
#define CACHE_H

#include "base/base.h"

typedef struct {
    uint64_t halves[2];
} cache_key;

/* Stands for all that `before` stands for, and then these bytes. */
cache_key cache_key_after(cache_key before, const void *bytes, size_t size);
/* Copies the value out. False if there is none of this size. */
bool cache_get(caption_cache *cache, cache_key key, void *value, size_t size);
/* Keeps a copy, if there is memory for it. */
void cache_put(caption_cache *cache, cache_key key, const void *value, size_t size);

#endif
