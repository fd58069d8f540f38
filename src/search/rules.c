#include "search/rules.h"

/* A loop is a word twice running, three words again, or two words again that end on a content
 * word: "a cat and a cat". */
static bool would_loop(const language *language, const int *tokens, int length, int token) {
    if (length > 0 && tokens[length - 1] == token)
        return true;
    bool pair_is_enough = !(language->traits[token] & FUNCTION_WORD);
    for (int i = 1; i < length; i++)
        if (tokens[i] == token && tokens[i - 1] == tokens[length - 1] &&
            (pair_is_enough || i == length - 2 || (i >= 2 && tokens[i - 2] == tokens[length - 2])))
            return true;
    return false;
}

bool may_follow(const caption_options *options, const int *tokens, int length, int token) {
    const language *language = options->language;
    int max_words = options_max_words(options);
    if (length == max_words)
        return token == language->end;
    if (token == language->end)
        return length >= options_min_words(options) &&
               !(language->traits[tokens[length - 1]] & DANGLING);
    uint8_t forbidden = NOT_A_WORD | (length + 1 == max_words ? DANGLING : 0);
    return !(language->traits[token] & forbidden) && !(options->banned && options->banned[token]) &&
           !would_loop(language, tokens, length, token);
}
