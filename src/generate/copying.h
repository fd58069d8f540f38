/* A small language model misspells and rewords a text that it was shown. Once it has begun to copy
 * the picture's print, these rules keep it to that print (after Gu et al. 2016). */
#ifndef COPYING_H
#define COPYING_H

#include "generate/draft.h"

/* Whether the token would get a long number of the print wrong, or leave it unfinished. */
bool miscopies_number(const draft *draft, const char *print, int token);
/* The token with which the print goes on from the draft's last words, if it is nearly as likely as
 * `chosen`; otherwise `chosen`. */
int copied_token(const draft *draft, const char *print, const float *logits, int chosen);

#endif
