#include "base/strings.h"

#include <ctype.h>
#include <strings.h>

bool holds_text(const void *bytes, size_t size, const char *part) {
    size_t length = strlen(part);
    for (const char *at = bytes; size >= length; at++, size--)
        if (length == 0 || (*at == *part && memcmp(at, part, length) == 0))
            return true;
    return false;
}

static bool is_same_letter(char one, char other) {
    return tolower((unsigned char)one) == tolower((unsigned char)other);
}

bool holds_in_any_case(const char *text, const char *part) {
    size_t length = strlen(part);
    for (; *text; text++)
        if (is_same_letter(*text, *part) && strncasecmp(text, part, length) == 0)
            return true;
    return length == 0;
}

static const char *after_character(const char *text) {
    do
        text++;
    while ((*text & 0xc0) == 0x80);
    return text;
}

/* After a mismatch, only the last star need take more. */
bool matches_pattern(const char *text, const char *pattern) {
    const char *after_star = NULL, *star_ends = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_ends = text;
        } else if (*pattern == '?' || is_same_letter(*pattern, *text)) {
            text = *pattern++ == '?' ? after_character(text) : text + 1;
        } else if (after_star) {
            pattern = after_star;
            text = star_ends = after_character(star_ends);
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}
