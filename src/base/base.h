/* What every folder needs: errors, small arithmetic and allocations that are freed together. */
#ifndef BASE_H
#define BASE_H

#include "caption.h"
#include "platform/system.h"

#include <limits.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

PRINTF_LIKE(3) void error_set(caption_error *error, caption_status status, const char *format, ...);

/* Expressions that fill `error` and are false, for `return FAIL(...)`. */
#define FAIL(error, status, ...) (error_set(error, status, __VA_ARGS__), false)
#define BAD_INPUT(error, ...) FAIL(error, CAPTION_BAD_INPUT, __VA_ARGS__)
#define BAD_MODEL(error, ...) FAIL(error, CAPTION_BAD_MODEL, __VA_ARGS__)
#define PACER_STOPPED(error) FAIL(error, CAPTION_STOPPED, "the pacer stopped it")
#define OUT_OF_MEMORY(error) FAIL(error, CAPTION_NO_MEMORY, "there is not enough memory")

static inline int divide_up(int value, int step) {
    return (value + step - 1) / step;
}

static inline int round_up(int value, int step) {
    return divide_up(value, step) * step;
}

/* Allocate many buffers, check `failed` once, and free them all at once. */
typedef struct {
    struct arena_block *last;
    bool failed;
} arena;

/* Zeroed, aligned to a cache line, and NULL on failure. */
void *arena_alloc(arena *arena, size_t count, size_t size);
void arena_free(arena *arena);

#endif
