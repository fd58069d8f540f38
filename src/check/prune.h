/* Takes out of a language model's description what is not to be believed. */
#ifndef PRUNE_H
#define PRUNE_H

#include "check/match.h"
#include "search/result.h"

/* Ends each sentence before a clause that hedges or that the model was unsure of, and drops later
 * sentences that the picture does not bear out. The first `fixed_words` stay as they are. */
bool prune_description(caption_result *result, const match_target *picture, int fixed_words,
                       caption_error *error);

#endif
