#ifndef POINTING_H
#define POINTING_H

#include "base/base.h"

typedef struct {
    const char *label;
    double left, top, right, bottom;
} box;

/* Words that name something with a box, and how many of them point into one of its boxes. */
typedef struct {
    size_t named, focus_hits, centre_hits;
} pointing;

void count_pointing(pointing *counts, const char *word, double x, double y, const box *boxes,
                    int box_count);

#endif
