#include "base/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { CACHE_LINE = 64 };

struct arena_block {
    struct arena_block *previous;
};

void error_set(caption_error *error, caption_status status, const char *format, ...) {
    if (!error)
        return;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void *arena_alloc(arena *arena, size_t count, size_t size) {
    bool fits = size == 0 || count <= SIZE_MAX / 2 / size;
    struct arena_block *block = fits ? calloc(1, count * size + CACHE_LINE) : NULL;
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->previous = arena->last;
    arena->last = block;
    /* calloc aligns to 16 bytes at least, so the next line starts after the link. */
    return (char *)block + CACHE_LINE - (uintptr_t)block % CACHE_LINE;
}

void arena_free(arena *arena) {
    for (struct arena_block *block = arena->last, *previous; block; block = previous) {
        previous = block->previous;
        free(block);
    }
    arena->last = NULL;
    arena->failed = false;
}
