/* A list on stdin whose writer may be waiting for our answers before it goes on. */
#ifndef FEED_H
#define FEED_H

#include "cli/caption/arguments.h"

typedef struct {
    char *bytes; /* read, and not yet taken */
    size_t size, room;
    bool has_begun, is_open;
} feed;

/* Whether stdin is such a list, and no output needs the whole of it first. */
bool can_answer_as_fed(const arguments *arguments);
/* Waits for a whole name, and gives all that have come. NULL, with a complaint, on failure. */
char *feed_take(feed *feed, bool nul_separated, size_t *size);

#endif
