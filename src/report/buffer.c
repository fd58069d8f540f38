#include "report/buffer.h"

#include <string.h>

void buffer_add(buffer *buffer, const void *bytes, size_t size) {
    if (buffer->size + size >= buffer->room) {
        buffer->room = MAX(2 * buffer->room, buffer->size + size + 1);
        buffer->bytes = must(realloc(buffer->bytes, buffer->room));
    }
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    buffer->bytes[buffer->size] = '\0';
}

void buffer_put(buffer *buffer, const char *text) {
    buffer_add(buffer, text, strlen(text));
}

char *buffer_text(buffer *buffer) {
    buffer_put(buffer, "");
    return buffer->bytes;
}
