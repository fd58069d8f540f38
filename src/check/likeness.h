/* Finds a text's words among those that were recognised, whatever their case and punctuation. */
#ifndef LIKENESS_H
#define LIKENESS_H

#include "check/clauses.h"
#include "text/reading.h"

typedef struct {
    int first, count; /* among the reading's words; `count` is 0 if none are like the text's */
    bool is_exact;
} likeness;

/* The run of words that has the same letters and digits. Failing that, the nearest run that was
 * surely read, if no more than a fifth of the letters differ. `print` may be NULL. */
likeness find_in_print(const reading *print, span words);

#endif
