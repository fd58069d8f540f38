/* What a language model may write next, so that it starts at once, never loops and ends well. */
#ifndef TOKEN_RULES_H
#define TOKEN_RULES_H

#include "generate/draft.h"

typedef enum {
    TOKEN_FORBIDDEN,
    TOKEN_ALLOWED,
    TOKEN_ENDS,
    TOKEN_OVERRUNS, /* the text would go on, but has reached its limit of words */
} verdict;

verdict judge_token(const draft *draft, int token);
/* Whether the text ends with a phrase that it already has, and that starts after this byte. */
bool repeats_phrase_after(const draft *draft, int start);

#endif
