/* The text that a language model has written so far, as tokens and as words. */
#ifndef DRAFT_H
#define DRAFT_H

#include "generate/chat.h"
#include "generate/views.h"
#include "search/runners_up.h"

typedef struct {
    int id;
    int start, end; /* in the text */
    float log_probability;
    const float *map;     /* after it was read */
    likely_tokens likely; /* in its place */
} draft_token;

/* What lies between two blanks. Its core is that, less the punctuation at either end. */
typedef struct {
    int start, end, core_start, core_end;
} draft_word;

typedef enum { ENDS_BY_ITSELF, ENDS_AT_STOP, ENDS_AT_LIMIT } text_end;

typedef struct {
    const chat_spec *chat;
    const caption_options *options;
    style_kind style;
    const char *lead; /* the style's, unless the caller gives the opening */
    int min_words, max_words, most_tokens;
    int given_tokens, given_words; /* the caller's */
    int token_count, word_count, length;
    draft_token *tokens;
    draft_word *words;
    char *text;
    text_end end;
    char *spelt;         /* room for draft_spell */
    size_t spelt_length; /* that the listener has heard */
} draft;

style_kind style_for(const caption_options *options);
/* Usable unless the arena has failed. */
draft draft_new(const chat_spec *chat, const caption_options *options, int given_tokens,
                arena *arena);
draft_token *draft_add(draft *draft, int token, float log_probability);
/* Keeps only its first `count` tokens. The listener must not have heard of the others. */
void draft_rewind(draft *draft, int count);
/* Whether the word's core, in lower case, is in a list of words between spaces. */
bool draft_word_is_among(const draft *draft, int word, const char *list);

/* Whether the text holds one of the caller's stop texts. */
bool draft_has_stop(const draft *draft);

/* Tells the listener of the words that can no longer change. False if it wants to stop. */
bool draft_announce(draft *draft);
/* Ends the text as its style wants, tells the listener the rest, and adds it to the result.
 * `picture` is NULL if there was none. */
bool draft_finish(draft *draft, const picture_views *picture, caption_result *result,
                  caption_error *error);

#endif
