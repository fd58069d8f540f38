/* The sentences of a language model's text, and the places where one could end early. */
#ifndef CLAUSES_H
#define CLAUSES_H

#include "base/base.h"

/* The words from `first` up to `end`. */
typedef struct {
    const caption_sentence *text;
    int first, end;
} span;

static inline const caption_word *word_at(span span, int at) {
    return caption_sentence_word(span.text, at);
}

/* `list` has lower-case words between spaces. */
bool is_among(const caption_word *word, const char *list);
span sentence_from(const caption_sentence *text, int first);
/* Whether the words before `at` could stand as a sentence of at least `fewest_words`. */
bool may_end_before(span sentence, int at, int fewest_words);

#endif
