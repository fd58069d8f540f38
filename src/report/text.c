#include "report/text.h"

#include <string.h>
#include <utf8proc.h>

void (*on_no_memory)(void) = abort;

void *must(void *allocation) {
    if (allocation)
        return allocation;
    on_no_memory();
    abort();
}

void *with_room(void *items, size_t count, size_t *room, size_t item_size) {
    if (count < *room)
        return items;
    *room = 2 * *room + 16;
    return must(realloc(items, *room * item_size));
}

char *format_list(const char *pattern, va_list arguments) {
    char start[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(start, sizeof start, pattern, arguments);
    size_t size = (size_t)length + 1;
    char *text = must(length >= 0 ? malloc(size) : NULL);
    if (size <= sizeof start)
        memcpy(text, start, size);
    else
        vsnprintf(text, size, pattern, again);
    va_end(again);
    return text;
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
        if (*at == '\n')
            fputs("\\n", stream);
        else if (*at == '\t')
            fputs("\\t", stream);
        else if (*at == '\\')
            fputs("\\\\", stream);
        else if (*at < ' ' || *at == 0x7f)
            fprintf(stream, "\\x%02x", *at);
        else
            fputc(*at, stream);
}
