/* What a translation keeps in the source's own letters: quotations, and words that the model does
 * not know. Each such passage is hidden behind a noun that is spelt alike in both languages, so
 * that the rest is translated around it, and is then put in that noun's place. */
#ifndef PASSAGES_H
#define PASSAGES_H

#include "search/result.h"
#include "text/words.h"

typedef struct {
    int first, end; /* the source's words */
    text_span text; /* without any quotation marks */
    bool is_quoted;
    bool is_modifier;     /* of the next word, before which it is inserted */
    const char *stand_in; /* NULL once none is left; the passage is then left out, and inserted */
    int column;           /* where it stands, or would, in the masked sentence */
    int place;            /* the translated word that it replaces, or goes before */
} passage;

typedef struct {
    int word_count, count, stand_ins_used;
    const char *words[CAPTION_MAX_WORDS]; /* in lower case */
    bool is_keyword[CAPTION_MAX_WORDS];
    text_span spellings[CAPTION_MAX_WORDS];
    passage all[CAPTION_MAX_WORDS];
    int column_count, word_of_column[CAPTION_MAX_WORDS];
} passages;

/* `draft` is the model's translation of the whole source, which must outlive the passages. */
void passages_find(passages *kept, const language *language, const given_words *source,
                   const caption_sentence *draft);
/* The sentence to translate in the source's stead. It may be empty; NULL when memory runs out. */
const char *passages_mask(passages *kept, arena *arena);
/* False if that translation lost a stand-in. Another is then chosen, so mask and translate again.
 */
bool passages_place(passages *kept, const caption_sentence *translation);
/* Adds the finished sentence to the result. `translation` is NULL if the mask was empty. */
bool passages_restore(const passages *kept, const caption_sentence *translation,
                      caption_result *result);

#endif
