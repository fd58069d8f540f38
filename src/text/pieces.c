#include "text/pieces.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { LONGEST_CONTRACTION = 2 }; /* the "ll" of "we'll" */

/* The longest token that starts `text`, or -1. A hyphen or apostrophe stands alone. */
static int longest_piece(const language *language, const char *text, bool is_inside) {
    int best = -1;
    size_t best_length = 0;
    for (int token = 0; token < language->size; token++) {
        uint8_t traits = language->traits[token];
        const char *piece = language->words[token];
        if (*piece != *text || traits & NOT_A_WORD ||
            (!(traits & JOINER) && is_inside != ((traits & PIECE) != 0)))
            continue;
        size_t length = strlen(piece);
        if (length > best_length && strncmp(piece, text, length) == 0) {
            best = token;
            best_length = length;
        }
    }
    return best;
}

static int spell(const language *language, const char *text, int *tokens, int room) {
    int count = 0;
    for (bool is_inside = false; *text; count++) {
        int token = longest_piece(language, text, is_inside);
        if (token < 0)
            return 0;
        if (count < room)
            tokens[count] = token;
        text += strlen(language->words[token]);
        is_inside = !(language->traits[token] & JOINER);
    }
    return count;
}

int split_word(const language *language, const char *word, int *tokens, int room) {
    int count = 0;
    if (language->has_pieces && strlen(word) <= LONGEST_WORD) {
        uint8_t *plain; /* the vocabulary has no accents */
        if (utf8proc_map((const uint8_t *)word, 0, &plain,
                         UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_STRIPMARK) < 0)
            return 0;
        count = spell(language, (const char *)plain, tokens, room);
        free(plain);
    }
    if (count == 0 && room > 0)
        *tokens = language->has_pieces ? language->unknown : language_find(language, word);
    return MAX(count, 1);
}

bool continues_word(const language *language, int previous, int token) {
    if (token == language->end)
        return false;
    if (language->traits[token] & (PIECE | JOINER | COMMA))
        return true;
    /* An apostrophe may also end a word: "the dogs' bowl". */
    return language->traits[previous] & JOINER &&
           (*language->words[previous] == '-' ||
            strlen(language->words[token]) <= LONGEST_CONTRACTION);
}
