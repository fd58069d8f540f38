#ifndef UNTRANSLATED_H
#define UNTRANSLATED_H

#include "caption.h"

/* Names the words that a translation left as they were, for the caller to free; NULL if none. */
char *untranslated_warning(const caption_sentence *translation);

#endif
