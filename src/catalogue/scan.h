/* Compares the folders with the index. */
#ifndef SCAN_H
#define SCAN_H

#include "catalogue/store.h"

/* A file whose row is missing or out of date. */
typedef struct {
    char *key;
    int64_t stamp, sidecars;
    time_t modified;
    int64_t id;  /* of its row, if only its sidecars have changed */
    int failure; /* an errno from the walk, or 0 */
    bool is_video, is_current;
} chore;

typedef struct chores {
    chore *all; /* in the order of their keys */
    size_t count, room;
} chores;

/* Also retires the rows of files that are gone or changed. Free the chores after a failure too. */
bool scan(caption_index *index, chores *chores, caption_error *error);
void chores_free(chores *chores);

#endif
