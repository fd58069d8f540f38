/* Words that take several tokens, as BERT's vocabulary spells them (Devlin et al. 2019). */
#ifndef PIECES_H
#define PIECES_H

#include "text/language.h"

/* Splits a lower-case word into tokens, of which at most `room` are stored, and returns their
 * number; 0 when memory runs out. A word that cannot be spelt is the unknown token. */
int split_word(const language *language, const char *word, int *tokens, int room);
/* Whether `token`, chosen after `previous`, belongs to the same word. */
bool continues_word(const language *language, int previous, int token);

#endif
