/* Finds the things that a caption names, such as "tennis racket", and where its text names them. */
#ifndef THINGS_H
#define THINGS_H

#include "report/text.h"

typedef struct {
    int first_word, end_word;
    int start, end; /* in the bytes of the sentence's text */
    int original;   /* the first mention of the same thing, which may be this one */
} mention;

/* `mentions` has room for one a word. Returns their number; they are in the text's order. */
int find_mentions(const caption_sentence *sentence, mention *mentions);

#endif
