#include "catalogue/terms.h"

#include <string.h>
#include <utf8proc.h>

typedef enum { SEPARATOR, LETTER, DIGIT, WHOLE_TERM } character_kind;

static const char EMPTY_WORDS[] =
    " a all an and any are as at be by find for from has have her his i image images in into is it "
    "its me my of on onto or our photo photograph photographs photos pic pics picture pictures s "
    "show some that the their there these this those to was were where which while who with ";

static bool has_no_spaces(int32_t character) {
    /* Thai and Lao; Myanmar; Khmer; kana and Han. */
    static const int32_t RANGES[][2] = {{0xe00, 0xeff},   {0x1000, 0x109f}, {0x1780, 0x17ff},
                                        {0x3005, 0x30ff}, {0x3400, 0x9fff}, {0x20000, 0x3ffff}};
    for (int i = 0; i < COUNT_OF(RANGES); i++)
        if (character >= RANGES[i][0] && character <= RANGES[i][1])
            return true;
    return false;
}

static character_kind kind_of(int32_t character) {
    char category = *utf8proc_category_string(character);
    if (category == 'N')
        return DIGIT;
    if (category != 'L')
        return SEPARATOR;
    return has_no_spaces(character) ? WHOLE_TERM : LETTER;
}

char *terms_of(const char *text) {
    SCOPED char *valid = as_utf8(text);
    SCOPED uint8_t *folded = NULL;
    utf8proc_map((const uint8_t *)valid, 0, &folded,
                 UTF8PROC_NULLTERM | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD |
                     UTF8PROC_STRIPMARK | UTF8PROC_IGNORE);
    const uint8_t *at = must(folded);
    char *terms = must(malloc(2 * strlen((const char *)at) + 2)), *end = terms;
    character_kind before = SEPARATOR;
    for (;;) {
        int32_t character;
        at += utf8proc_iterate(at, -1, &character);
        character_kind kind = kind_of(character);
        if (before != SEPARATOR && (kind != before || kind == WHOLE_TERM))
            *end++ = ' ';
        if (character == 0)
            break;
        if (kind != SEPARATOR)
            end += utf8proc_encode_char(character, (uint8_t *)end);
        before = kind;
    }
    *end = '\0';
    return terms;
}

bool is_telling(const char *term) {
    SCOPED char *entry = format(" %s ", term);
    return !strstr(EMPTY_WORDS, entry);
}
