/* Another program that works for this one, and the two-way pipe between them. */
#ifndef CHILD_H
#define CHILD_H

#include "platform/system.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Descriptors, or the system's handles. They may be one and the same. */
typedef struct {
    intptr_t in, out;
} channel;

/* Both move every byte, or are false because the other end is gone. Neither raises a signal. */
bool channel_send(channel channel, const void *bytes, size_t size);
bool channel_receive(channel channel, void *bytes, size_t size);

/* ---- For the parent, from any thread ---- */

typedef struct {
    intptr_t process;
    channel channel;
} child;

/* The child prints nowhere, and a terminal's Ctrl-C does not reach it. */
bool child_start(child *child, const char *program);
typedef enum { CHILD_OUTPUT, CHILD_MESSAGES } child_stream;
/* Any program on the PATH, with no shell between. It reads nothing, and the channel gets one of its
 * two streams. The arguments start with its name and end with NULL. */
bool child_run(child *child, const char *const *arguments, child_stream stream);
/* Whether, within that time, channel_receive has something to read or an end to find. */
bool child_is_ready(const child *child, int milliseconds);
void child_kill(const child *child);
/* Waits for it to end, and closes the channel. */
void child_finish(const child *child);
/* The bytes that the system lets this process and its children take; 0 if it sets no limit. */
uint64_t system_memory_limit(void);

/* ---- For the child ---- */

/* False if no parent started this program with child_start. */
bool become_child(channel *parent);
/* Whether the parent ends within that time, however it ends. It reads nothing. */
bool parent_is_gone(channel parent, int milliseconds);
/* Of all its threads. */
double own_processor_seconds(void);
/* What it has in RAM now; 0 if the system does not say. */
uint64_t own_memory_bytes(void);

#endif
