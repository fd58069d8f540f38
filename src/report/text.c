#include "report/text.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>
#include <utf8proc.h>

const char *program_name = "caption";

void *must(void *allocation) {
    if (allocation)
        return allocation;
    fprintf(stderr, "%s: there is not enough memory\n", program_name);
    _exit(EXIT_FAILURE);
}

static char *format_list(const char *pattern, va_list arguments) {
    char *text;
    return must(vasprintf(&text, pattern, arguments) < 0 ? NULL : text);
}

char *format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    char *text = format_list(pattern, arguments);
    va_end(arguments);
    return text;
}

char *as_utf8(const char *bytes) {
    char *text = must(malloc(3 * strlen(bytes) + 1)), *end = text;
    while (*bytes) {
        int32_t character;
        ptrdiff_t length = utf8proc_iterate((const uint8_t *)bytes, -1, &character);
        end += utf8proc_encode_char(length < 0 ? 0xfffd : character, (uint8_t *)end);
        bytes += MAX(length, 1);
    }
    *end = '\0';
    return text;
}

size_t mark_length(const char *text) {
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

void print_escaped(FILE *stream, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at == '\n' || *at == '\t' || *at == '\\')
            fputs(*at == '\n' ? "\\n" : *at == '\t' ? "\\t" : "\\\\", stream);
        else if (*at < ' ' || *at == 0x7f)
            fprintf(stream, "\\x%02x", *at);
        else
            fputc(*at, stream);
}

bool complain(const char *subject, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    SCOPED char *message = format_list(pattern, arguments);
    va_end(arguments);
    flockfile(stderr);
    /* On a terminal, the progress line may be in the way. */
    fprintf(stderr, "%s%s: ", isatty(STDERR_FILENO) ? "\r\033[K" : "", program_name);
    if (subject) {
        print_escaped(stderr, subject);
        fputs(": ", stderr);
    }
    print_escaped(stderr, message);
    fputc('\n', stderr);
    funlockfile(stderr);
    return false;
}
