/* Chooses the tokens of an answer in JSON. A small model often runs on until it repeats itself; the
 * string or list is then taken back to its last comma or full stop, and closed there. */
#ifndef JSON_REPLY_H
#define JSON_REPLY_H

#include "generate/draft.h"
#include "generate/json_rules.h"

/* A place where a string or a list could have been closed. */
typedef struct {
    int token_count, token; /* before it, and the one that would have begun to close it */
    int part;               /* where that string or list starts in the text, or 0 for none */
} json_exit;

typedef struct {
    json_rules *rules;
    json_exit exit;
    int closing; /* the start of the part that is being closed, or 0 */
} json_reply;

/* Gives the token to add to the draft, which it may first have rewound; the end token once the
 * value is whole; or -1 if the vocabulary has none that fits. */
int json_reply_choose(json_reply *reply, draft *draft, const float *logits);

#endif
