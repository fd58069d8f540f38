#include "generate/cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct entry {
    struct entry *next;
    cache_key key;
    size_t size;
    char value[];
} entry;

/* Values are a megabyte or so each, so a list is short enough to search. */
struct caption_cache {
    pthread_mutex_t lock;
    size_t most_bytes;
    entry *newest;
};

caption_cache *caption_cache_new(size_t most_bytes, caption_error *error) {
    caption_cache *cache = malloc(sizeof *cache);
    if (!cache) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    *cache = (caption_cache){PTHREAD_MUTEX_INITIALIZER, .most_bytes = most_bytes};
    return cache;
}

static void free_entries(entry *first) {
    for (entry *next; first; first = next) {
        next = first->next;
        free(first);
    }
}

void caption_cache_free(caption_cache *cache) {
    if (cache)
        free_entries(cache->newest);
    free(cache);
}

cache_key cache_key_after(cache_key before, const void *bytes, size_t size) {
    XXH128_hash_t own = XXH3_128bits(bytes, size);
    uint64_t both[] = {before.halves[0], before.halves[1], own.low64, own.high64};
    XXH128_hash_t hash = XXH3_128bits(both, sizeof both);
    return (cache_key){{hash.low64, hash.high64}};
}

/* Takes it out of the list. */
static entry *take(caption_cache *cache, cache_key key) {
    for (entry **link = &cache->newest; *link; link = &(*link)->next) {
        entry *found = *link;
        if (memcmp(&found->key, &key, sizeof key) == 0) {
            *link = found->next;
            return found;
        }
    }
    return NULL;
}

static void put_first(caption_cache *cache, entry *entry) {
    entry->next = cache->newest;
    cache->newest = entry;
}

bool cache_get(caption_cache *cache, cache_key key, void *value, size_t size) {
    pthread_mutex_lock(&cache->lock);
    entry *found = take(cache, key);
    if (found)
        put_first(cache, found);
    bool fits = found && found->size == size;
    if (fits)
        memcpy(value, found->value, size);
    pthread_mutex_unlock(&cache->lock);
    return fits;
}

static void drop_oldest(caption_cache *cache) {
    entry **link = &cache->newest;
    for (size_t held = 0; *link && held + (*link)->size <= cache->most_bytes; link = &(*link)->next)
        held += (*link)->size;
    free_entries(*link);
    *link = NULL;
}

void cache_put(caption_cache *cache, cache_key key, const void *value, size_t size) {
    entry *added = size <= cache->most_bytes ? malloc(sizeof *added + size) : NULL;
    if (!added)
        return;
    added->key = key;
    added->size = size;
    memcpy(added->value, value, size);
    pthread_mutex_lock(&cache->lock);
    free(take(cache, key));
    put_first(cache, added);
    drop_oldest(cache);
    pthread_mutex_unlock(&cache->lock);
}
