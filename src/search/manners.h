/* What a language model may write next, so that it starts at once, never loops and ends well. */
#ifndef MANNERS_H
#define MANNERS_H

#include "search/draft.h"

typedef enum { TOKEN_FORBIDDEN, TOKEN_ALLOWED, TOKEN_ENDS } verdict;

verdict judge_token(const draft *draft, int token);

#endif
