/* As much of a picture's print as a language model is given. */
#ifndef EXCERPT_H
#define EXCERPT_H

#include "text/reading.h"

enum { LONGEST_EXCERPT = 4000 };

/* Whole lines in their order, of at most LONGEST_EXCERPT bytes. Where the print is longer, those
 * near the words of `request` go first, and then those at the top. NULL if the arena fails. */
const char *excerpt_of(const reading *print, const char *request, arena *arena);

#endif
