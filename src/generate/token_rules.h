/* What a language model may write next, so that it starts at once, never loops and ends well. */
#ifndef TOKEN_RULES_H
#define TOKEN_RULES_H

#include "generate/draft.h"

typedef enum { TOKEN_FORBIDDEN, TOKEN_ALLOWED, TOKEN_ENDS } verdict;

verdict judge_token(const draft *draft, int token);

#endif
