/* A photo's tags: the nouns that the decoder found likely at any step, whether it wrote them or
 * not, and the names that the memory found. */
#ifndef TAGS_H
#define TAGS_H

#include "search/options.h"

enum { MOST_TAGS = 32 };

typedef struct {
    char text[LONGEST_WORD + 1];
    float probability;
    float in_compounds; /* of that, how much only began a tag of two words */
} tag;

typedef struct {
    int count;
    tag tags[4 * MOST_TAGS];
} tag_list;

/* One row's guess at its next word. */
typedef struct {
    const float *logits;
    float normaliser;
    float weight; /* the row's probability, against the best row's */
    int previous; /* the token before, or -1 */
    float previous_probability;
} word_prediction;

void tags_add_words(tag_list *list, const language *language, const word_prediction *prediction);
/* Adds the memory's names, and leaves the best MOST_TAGS, in order. */
void tags_finish(tag_list *list, const caption_options *options);

#endif
