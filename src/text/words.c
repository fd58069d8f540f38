#include "text/words.h"

#include "base/strings.h"

#include <ctype.h>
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

text_span find_word(const char *text) {
    while (*text && !starts_with_letter(text))
        take(&text);
    if (!*text)
        return (text_span){0};
    const char *start = text;
    while (*text) {
        const char *after = text;
        int32_t character = take(&after);
        bool joins = (character == '\'' || character == '-') && starts_with_letter(after);
        if (!joins && !starts_with_letter(text))
            break;
        text = after;
    }
    return (text_span){start, text};
}

const char *next_word(const char *text, char *word) {
    text_span found = find_word(text);
    if (!found.start)
        return NULL;
    for (text = found.start; text < found.end;)
        word = put(utf8proc_tolower(take(&text)), word);
    *word = '\0';
    return found.end;
}

/* 2 for any double quotation mark, 1 for a single one or an apostrophe, and otherwise 0. */
static int strokes_of(int32_t character) {
    if (character == '"' || (character >= 0x201c && character <= 0x201e))
        return 2;
    return character == '\'' || character == 0x2018;
}

static const char *find_closing_mark(const char *text, int strokes) {
    while (*text) {
        const char *mark = text;
        if (strokes_of(take(&text)) == strokes && !starts_with_letter(text))
            return mark;
    }
    return NULL;
}

/* A mark straight after a letter or digit opens nothing: it is an apostrophe, or means inches. */
text_span find_quotation(const char *text) {
    for (bool follows_letter = false; *text;) {
        bool is_letter = starts_with_letter(text);
        int strokes = strokes_of(take(&text));
        const char *end = strokes > 0 && !follows_letter ? find_closing_mark(text, strokes) : NULL;
        if (end)
            return (text_span){text, end};
        follows_letter = is_letter;
    }
    return (text_span){0};
}

void write_sentence(const char *words, char *sentence) {
    sentence = put(utf8proc_totitle(take(&words)), sentence);
    put_text(put_text(sentence, words), ".");
}

int character_length(const char *text) {
    ptrdiff_t length = utf8proc_iterate((const uint8_t *)text, -1, &(int32_t){0});
    return length > 0 ? (int)length : 1;
}

bool is_letter_or_digit(const char *text) {
    return utf8proc_iterate((const uint8_t *)text, -1, &(int32_t){0}) > 0 &&
           starts_with_letter(text);
}

static char *copy_characters(const char *text, int length, bool lowers, char *copy) {
    for (const char *end = text + length; text < end;) {
        int32_t character;
        ptrdiff_t size = utf8proc_iterate((const uint8_t *)text, end - text, &character);
        if (size > 0)
            copy = put(lowers ? utf8proc_tolower(character) : character, copy);
        text += size > 0 ? size : 1;
    }
    *copy = '\0';
    return copy;
}

char *copy_valid(const char *text, int length, char *copy) {
    return copy_characters(text, length, false, copy);
}

char *copy_lower_case(const char *text, int length, char *copy) {
    return copy_characters(text, length, true, copy);
}

bool is_listed_word(const char *text, int length, const char *list) {
    char key[32] = " ";
    if (length == 0 || length + 3 > (int)sizeof key)
        return false;
    for (int i = 0; i < length; i++)
        key[1 + i] = (char)tolower((uint8_t)text[i]);
    key[1 + length] = ' ';
    return strstr(list, key) != NULL;
}
