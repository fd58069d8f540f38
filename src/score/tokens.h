/* Splits captions as COCO's scorer does: Penn Treebank tokens, in lower case, less punctuation. */
#ifndef TOKENS_H
#define TOKENS_H

#include "base/base.h"

typedef struct {
    int count;
    const char **words;
} tokens;

/* `text` is UTF-8. There are no words if the arena fails. */
tokens tokenise(const char *text, arena *arena);

#endif
