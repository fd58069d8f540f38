/* Strings for the program, which stops when one cannot be allocated. */
#ifndef TEXT_H
#define TEXT_H

#include "base/base.h"

#include <stdio.h>
#include <stdlib.h>

static inline void free_pointer(void *variable) {
    free(*(void **)variable);
}
/* A variable that is freed when it goes out of scope. */
#define SCOPED __attribute__((cleanup(free_pointer)))

__attribute__((returns_nonnull)) void *must(void *allocation);
PRINTF_LIKE(1) __attribute__((returns_nonnull)) char *format(const char *pattern, ...);
/* A copy with U+FFFD for each byte that is not UTF-8. */
char *as_utf8(const char *bytes);
/* With backslash escapes for control characters, so that a name stays one harmless field. */
void print_escaped(FILE *stream, const char *text);
/* Of the byte order mark that the text starts with, or 0. */
size_t mark_length(const char *text);

extern const char *program_name;
/* "PROGRAM: SUBJECT: MESSAGE" on one line of stderr, and false. `subject` may be NULL. */
PRINTF_LIKE(2) bool complain(const char *subject, const char *pattern, ...);

#endif
