/* Words in UTF-8 text. */
#ifndef WORDS_H
#define WORDS_H

#include <stdbool.h>

/* Copies the next word of UTF-8 text, in lower case, to `word`, and returns the text after it; NULL
 * when no word is left. `word` has room for twice the text's bytes and one more. */
const char *next_word(const char *text, char *word);
bool is_utf8(const char *text);
/* Gives words a capital and a full stop. `sentence` has room for eight bytes more. */
void write_sentence(const char *words, char *sentence);

#endif
