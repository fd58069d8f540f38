#include "text/words.h"

#include <string.h>
#include <utf8proc.h>

/* Moves past one character of valid UTF-8. */
static int32_t take(const char **text) {
    int32_t character;
    *text += utf8proc_iterate((const uint8_t *)*text, -1, &character);
    return character == 0x2019 ? '\'' : character; /* the apostrophe that phones type */
}

static char *put(int32_t character, char *text) {
    return text + utf8proc_encode_char(character, (uint8_t *)text);
}

/* Letters, their accents and digits. */
static bool starts_with_letter(const char *text) {
    utf8proc_category_t category = utf8proc_category(take(&text));
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

bool is_utf8(const char *text) {
    int32_t character;
    for (ptrdiff_t length; *text; text += length)
        if ((length = utf8proc_iterate((const uint8_t *)text, -1, &character)) < 0)
            return false;
    return true;
}

const char *next_word(const char *text, char *word) {
    while (*text && !starts_with_letter(text))
        take(&text);
    if (!*text)
        return NULL;
    while (*text) {
        const char *after = text;
        int32_t character = take(&after);
        bool joins = (character == '\'' || character == '-') && starts_with_letter(after);
        if (!joins && !starts_with_letter(text))
            break;
        word = put(utf8proc_tolower(character), word);
        text = after;
    }
    *word = '\0';
    return text;
}

void write_sentence(const char *words, char *sentence) {
    sentence = put(utf8proc_totitle(take(&words)), sentence);
    stpcpy(stpcpy(sentence, words), ".");
}
