/* The most prominent words of a picture's print. */
#ifndef HEADLINE_H
#define HEADLINE_H

#include "text/reading.h"

enum { MOST_HEADLINE_WORDS = 20 };

typedef struct {
    int first, count; /* among the reading's words; `count` is 0 if none stand out, or are sure */
    bool is_title;    /* it heads the picture */
} headline;

headline find_headline(const reading *print);

#endif
