/* Each digit stands alone, and between digits GPT-2's pattern cuts the text:
 * 's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+ */
#include "text/bpe.h"

#include <string.h>
#include <utf8proc.h>

typedef enum { NOTHING, LETTER, DIGIT, SPACE, OTHER } character_class;

static character_class classify(const char *text, size_t *length) {
    int32_t character;
    ptrdiff_t size = utf8proc_iterate((const uint8_t *)text, -1, &character);
    *length = MAX(size, 1);
    if (size < 0)
        return OTHER;
    if (character == 0)
        return NOTHING;
    utf8proc_category_t category = utf8proc_category(character);
    if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO)
        return LETTER;
    if (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO)
        return DIGIT;
    if (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP)
        return SPACE;
    return (character >= '\t' && character <= '\r') || character == 0x85 ? SPACE : OTHER;
}

static size_t contraction_length(const char *text) {
    static const char *const CONTRACTIONS[] = {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"};
    for (int i = 0; i < COUNT_OF(CONTRACTIONS); i++)
        if (strncmp(text, CONTRACTIONS[i], strlen(CONTRACTIONS[i])) == 0)
            return strlen(CONTRACTIONS[i]);
    return 0;
}

size_t pretoken_length(const char *text) {
    size_t length, start = 0;
    character_class own = classify(text, &length);
    if (own == DIGIT)
        return length;
    if (contraction_length(text))
        return contraction_length(text);
    if (*text == ' ') {
        character_class next = classify(text + 1, &length);
        if (next == LETTER || next == OTHER) {
            own = next;
            start = 1;
        }
    }
    size_t end = start, last = start;
    character_class following;
    while ((following = classify(text + end, &length)) == own) {
        last = end;
        end += length;
    }
    /* The last of several spaces goes with the word after it. */
    if (own == SPACE && last > 0 && (following == LETTER || following == OTHER))
        return last;
    return end;
}
