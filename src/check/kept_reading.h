/* A reading in a cache, so that a second question about a picture does not read it again. */
#ifndef KEPT_READING_H
#define KEPT_READING_H

#include "generate/cache.h"
#include "text/reading.h"

void keep_reading(caption_cache *cache, cache_key key, const reading *found);
/* A copy in the arena, or NULL if there is none. */
const reading *kept_reading(caption_cache *cache, cache_key key, arena *arena);

#endif
