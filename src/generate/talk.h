/* Sets what a caller who talks with a language model adds to the question. */
#ifndef TALK_H
#define TALK_H

#include "search/options.h"

enum { MOST_REPLY_TOKENS = 1000000 }; /* no model holds as many, so its own limit comes first */

caption_status talk_set_context(caption_options *options, const char *text, caption_error *error);
caption_status talk_set_schema(caption_options *options, const char *text, caption_error *error);
caption_status talk_add_stop(caption_options *options, const char *text, caption_error *error);
caption_status talk_set_max_tokens(caption_options *options, int count, caption_error *error);

#endif
