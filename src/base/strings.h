/* What standard C lacks for texts. Case means that of ASCII. */
#ifndef BASE_STRINGS_H
#define BASE_STRINGS_H

#include <stdbool.h>
#include <string.h>

/* Copies the text with its NUL, and returns where that lies. */
static inline char *put_text(char *to, const char *text) {
    size_t length = strlen(text);
    return (char *)memcpy(to, text, length + 1) + length;
}

bool holds_text(const void *bytes, size_t size, const char *part);
bool holds_in_any_case(const char *text, const char *part);
/* In any case. A "*" stands for any characters, and a "?" for one. */
bool matches_pattern(const char *text, const char *pattern);

#endif
