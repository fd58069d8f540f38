/* Words in UTF-8 text. */
#ifndef WORDS_H
#define WORDS_H

#include <stdbool.h>

typedef struct {
    const char *start, *end; /* both NULL where nothing was found */
} text_span;

/* The first word of UTF-8 text, as it is spelt there. */
text_span find_word(const char *text);
/* What the first pair of quotation marks in UTF-8 text encloses. */
text_span find_quotation(const char *text);
/* Copies the next word of UTF-8 text, in lower case, to `word`, and returns the text after it; NULL
 * when no word is left. `word` has room for twice the text's bytes and one more. */
const char *next_word(const char *text, char *word);
bool is_utf8(const char *text);
/* Gives words a capital and a full stop. `sentence` has room for eight bytes more. */
void write_sentence(const char *words, char *sentence);

/* These take any bytes. One that is no UTF-8 counts as a character, and is not copied. */
int character_length(const char *text);
bool is_letter_or_digit(const char *text);
/* Each returns the end of its copy, where it puts a NUL. Lower case may take twice the room. */
char *copy_valid(const char *text, int length, char *copy);
char *copy_lower_case(const char *text, int length, char *copy);
/* Whether ASCII text is, in any case, in a list of lower-case words between spaces. */
bool is_listed_word(const char *text, int length, const char *list);

#endif
