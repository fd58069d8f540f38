/* Bytes that are gathered in memory. */
#ifndef BUFFER_H
#define BUFFER_H

#include "report/text.h"

/* It starts zeroed, and its owner frees `bytes`. Once anything is added, a NUL follows them. */
typedef struct {
    char *bytes;
    size_t size, room;
} buffer;

void buffer_add(buffer *buffer, const void *bytes, size_t size);
void buffer_put(buffer *buffer, const char *text);
/* `bytes`, which are then never NULL. */
char *buffer_text(buffer *buffer);

#endif
