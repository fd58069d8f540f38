/* Which token may come next, so that a caption is a sentence. */
#ifndef RULES_H
#define RULES_H

#include "search/options.h"

/* `is_favourite`: the model finds no token likelier. */
bool may_follow(const caption_options *options, const int *tokens, int length, int token,
                bool is_favourite);
/* Whether `token`, in place `at` after `tokens`, is the first of a word. */
bool starts_word(const caption_options *options, const int *tokens, int at, int token);

#endif
