/* A photo's tags: the nouns that the decoder found likely at any step, whether it wrote them or
 * not, and the names that the memory found. */
#ifndef TAGS_H
#define TAGS_H

#include "check/match.h"
#include "search/beam.h"
#include "search/result.h"

typedef struct {
    char text[LONGEST_WORD + 1];
    float probability;
    float as_word;      /* how likely the decoder was to write it */
    float in_compounds; /* of that, how much only began a tag of two words */
} tag;

typedef struct {
    int count;
    tag tags[4 * MOST_TAGS];
} tag_list;

void tags_add_words(tag_list *list, const language *language, const word_prediction *prediction);
/* Adds the memory's names, unless `found` is NULL, and leaves the best MOST_TAGS, in order. */
void tags_finish(tag_list *list, const retrieval *found, bool has_text_tower,
                 const caption_options *options);
/* Weighs finished tags again by the picture that the matcher has just been shown. */
void tags_verify(tag_list *list, const matcher *matcher);

#endif
