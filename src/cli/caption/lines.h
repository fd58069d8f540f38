/* A stream's lines, of any length and with any bytes in them. It reads ahead. */
#ifndef LINES_H
#define LINES_H

#include "report/buffer.h"

/* It starts with only its stream set. Its owner frees the line's bytes. */
typedef struct {
    FILE *stream;
    buffer line; /* with its "\n", if it has one */
    char ahead[1 << 14];
    size_t next, end;
} lines;

/* False at the end, and after a failure. */
bool lines_next(lines *lines);

#endif
