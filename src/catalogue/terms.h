/* The words of a text, in the one form that the index and a query both use. */
#ifndef TERMS_H
#define TERMS_H

#include "report/text.h"

/* In lower case, without accents or punctuation, and with one space after each. Digits part from
 * letters, and in scripts that have no spaces each character is a term. */
char *terms_of(const char *text);
/* False for English words that say nothing of a picture, such as "the" and "photos". */
bool is_telling(const char *term);

#endif
