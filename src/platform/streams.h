/* What standard C cannot do with the standard streams. */
#ifndef STREAMS_H
#define STREAMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

bool is_terminal(FILE *stream);
/* Keeps other threads from the stream. */
void hold_stream(FILE *stream);
void release_stream(FILE *stream);

/* Whether, within that time, standard input has something to read or an end to find. */
bool input_is_ready(int milliseconds);
/* After that, what has come, and never by way of stdin's buffer: 0 at the end, -1 with errno. */
ptrdiff_t take_input(void *bytes, size_t room);

#endif
