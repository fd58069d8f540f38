/* A quotation needs evidence. See docs/reading.md. */
#ifndef QUOTES_H
#define QUOTES_H

#include "check/headline.h"
#include "search/result.h"

typedef struct {
    const reading *print; /* NULL if the picture was not read */
    bool is_print;        /* the model's own sureness is then no evidence for a quotation */
    bool is_lettered;     /* names and numbers then need evidence too */
    const char *told;     /* what the caller said of the picture, or NULL */
    int fixed_words;      /* so many stay as they are */
    bool may_add_words;
} evidence;

/* Words that were shown to be in the picture. They lie in a result's arena. */
typedef struct {
    const caption_word *words;
    int count;
} quoted_words;

/* Corrects each quotation that is nearly what was recognised, and cuts out those that have no
 * evidence. Leaves the first that stands in `first`. Both fail only if memory runs out. */
bool check_quotations(caption_result *result, const evidence *evidence, quoted_words *first);
bool quote_headline(caption_result *result, const reading *print, headline headline,
                    quoted_words *quoted);
/* Whether the text has over two thirds of these words, in any order. */
bool holds_most_of(const caption_result *result, quoted_words quoted);
/* Ends the first sentence with `lead`, of up to three words, and then the quotation. A text that
 * would pass CAPTION_MAX_WORDS stays as it is. */
bool add_quotation(caption_result *result, const char *lead, quoted_words quoted);

#endif
