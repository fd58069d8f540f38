#include "check/kept_reading.h"

#include "base/strings.h"

#include <stdlib.h>
#include <string.h>

/* The first of two entries. The second has the words, and then their texts, each with its NUL. */
typedef struct {
    caption_reading public;
    size_t body_bytes;
} head;

static cache_key body_key(cache_key key) {
    return cache_key_after(key, "", 1);
}

void keep_reading(caption_cache *cache, cache_key key, const reading *found) {
    int count = found->public.word_count;
    head head = {found->public, count * sizeof *found->words + 1};
    for (int i = 0; i < count; i++)
        head.body_bytes += strlen(found->words[i].text) + 1;
    caption_printed_word *words = calloc(1, head.body_bytes);
    if (!words)
        return;
    char *text = (char *)(words + count);
    for (int i = 0; i < count; i++) {
        words[i] = found->words[i];
        text = put_text(text, words[i].text) + 1;
    }
    cache_put(cache, key, &head, sizeof head);
    cache_put(cache, body_key(key), words, head.body_bytes);
    free(words);
}

const reading *kept_reading(caption_cache *cache, cache_key key, arena *arena) {
    head head;
    if (!cache_get(cache, key, &head, sizeof head))
        return NULL;
    caption_printed_word *words = arena_alloc(arena, head.body_bytes, 1);
    if (!words || !cache_get(cache, body_key(key), words, head.body_bytes))
        return NULL;
    const char *text = (const char *)(words + head.public.word_count);
    for (int i = 0; i < head.public.word_count; i++) {
        words[i].text = text;
        text += strlen(text) + 1;
    }
    return reading_copy(&(reading){head.public, words}, arena);
}
