/* Which English words name something that can be seen. */
#ifndef TAG_WORDS_H
#define TAG_WORDS_H

/* The tag of a word or of two, which ends with a newline; or NULL if they are not listed. A word
 * that is not listed is its own tag, and one with an empty tag has none. Two words make a tag only
 * if they are listed. */
const char *listed_tag(const char *text);

#endif
