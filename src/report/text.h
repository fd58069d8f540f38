/* Short texts, which are too many to check one by one. */
#ifndef TEXT_H
#define TEXT_H

#include "base/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static inline void free_pointer(void *variable) {
    free(*(void **)variable);
}
/* A variable that is freed when it goes out of scope. */
#define SCOPED __attribute__((cleanup(free_pointer)))

/* A main sets this, and it does not return. What is as large as a picture fails with an error. */
extern void (*on_no_memory)(void);
__attribute__((returns_nonnull)) void *must(void *allocation);
/* A list of `count` items that has `room`, grown if need be to take one more. */
void *with_room(void *items, size_t count, size_t *room, size_t item_size);
PRINTF_LIKE(1) __attribute__((returns_nonnull)) char *format(const char *pattern, ...);
__attribute__((returns_nonnull)) char *format_list(const char *pattern, va_list arguments);
/* A copy with U+FFFD for each byte that is not UTF-8. */
char *as_utf8(const char *bytes);
/* With backslash escapes for control characters, so that a name stays one harmless field. */
void print_escaped(FILE *stream, const char *text);
/* Of the byte order mark that the text starts with, or 0. */
size_t mark_length(const char *text);

#endif
