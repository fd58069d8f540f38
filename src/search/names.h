/* Gives the language's name tokens the names that one photo retrieved from the memory. */
#ifndef NAMES_H
#define NAMES_H

#include "search/options.h"

typedef struct {
    caption_options options; /* the caller's, for this photo's language */
    language language;
    /* For each name token, a token of the same spelling whose probability it takes over, or that
     * takes over its own; -1 if there is none. */
    int twins[2 * MOST_SLOTS];
    const char **words; /* [vocabulary], as are the next two */
    uint8_t *traits;
    bool *banned;
} photo_names;

void photo_names_init(photo_names *names, int vocabulary_size, arena *arena);
/* The options to search this photo with. `found` must last as long as they do. */
const caption_options *photo_names_bind(photo_names *names, const caption_options *options,
                                        const retrieval *found);
/* Leaves one token for each spelling, with the probability of them all. */
void photo_names_merge(const photo_names *names, float *logits);

bool holds_banned_word(const caption_options *options, const char *name);
/* The name that a token stands for, or NULL. */
const memory_name *name_of_token(const language *language, int token);
/* "a" or "an" as the name `next` needs it, where `token` is one of them; otherwise NULL. */
const char *article_before(const language *language, int token, int next);
/* Whether `token` is a name that cannot follow `previous`, as in "a dogs" or "surf surfboard". */
bool breaks_grammar(const language *language, int previous, int token);

#endif
