#include "search/rules.h"

#include "search/names.h"
#include "search/pieces.h"

#include <string.h>

/* More hyphens in a word are a loop, which the limit on words would never end. */
enum { MOST_JOINERS = 4 };

/* A loop is a word twice running, three words again, or two words again that end on a content
 * word: "a cat and a cat". */
static bool would_loop(const language *language, const int *tokens, int length, int token) {
    if (length > 0 && tokens[length - 1] == token)
        return true;
    bool pair_is_enough = !(language->traits[token] & FUNCTION_WORD);
    if (language->bans_echoes && pair_is_enough && length > 1 && tokens[length - 2] == token)
        return true; /* "a hat and hat" */
    for (int i = 1; i < length; i++)
        if (tokens[i] == token && tokens[i - 1] == tokens[length - 1] &&
            (pair_is_enough || i == length - 2 || (i >= 2 && tokens[i - 2] == tokens[length - 2])))
            return true;
    return false;
}

bool starts_word(const caption_options *options, const int *tokens, int at, int token) {
    const given_words *given = &options->given;
    if (at < given->count)
        return given->words[at] != NULL;
    return at == 0 || !continues_word(options->language, tokens[at - 1], token);
}

/* Whether the tokens from `first`, and then `token`, spell a banned word. */
static bool spells_banned(const caption_options *options, const int *tokens, int first, int length,
                          int token) {
    for (const banned_word *ban = options->banned_words; ban; ban = ban->next) {
        const char *rest = ban->text;
        for (int i = first; rest && i <= length; i++) {
            const char *piece = options->language->words[i < length ? tokens[i] : token];
            rest = strncmp(rest, piece, strlen(piece)) == 0 ? rest + strlen(piece) : NULL;
        }
        if (rest && !*rest)
            return true;
    }
    return false;
}

static int count_joiners(const language *language, const int *tokens, int count) {
    int joiners = 0;
    for (int i = 0; i < count; i++)
        joiners += (language->traits[tokens[i]] & JOINER) != 0;
    return joiners;
}

bool may_follow(const caption_options *options, const int *tokens, int length, int token,
                bool is_favourite) {
    const language *language = options->language;
    uint8_t traits = language->traits[token];
    uint8_t last_traits = length > 0 ? language->traits[tokens[length - 1]] : 0;
    int max_words = options_max_words(options), words = 0, word_start = 0;
    for (int i = 0; i < length; i++)
        if (starts_word(options, tokens, i, tokens[i])) {
            words += words_in_token(language, tokens[i]);
            word_start = i;
        }
    int missing = options_min_words(options) - words;
    if (token == language->end)
        return words == max_words || (missing <= 0 && !(last_traits & DANGLING));
    if (traits & NOT_A_WORD || length == MOST_TOKENS || options->given.is_whole_sentence ||
        (!language->allows_loops && would_loop(language, tokens, length, token)))
        return false;
    if (length + 1 == MOST_TOKENS && traits & DANGLING)
        return false;
    if (length > 0 && breaks_grammar(language, tokens[length - 1], token))
        return false;
    if (starts_word(options, tokens, length, token))
        return words + words_in_token(language, token) <= max_words &&
               !(traits & (PIECE | JOINER | COMMA)) &&
               !(words + 1 == max_words && traits & DANGLING) &&
               !(options->banned && options->banned[token]);
    /* Where no new word may start, an unlikely piece must not win for want of rivals. */
    if (words == max_words && !is_favourite)
        return false;
    if (traits & JOINER &&
        count_joiners(language, tokens + word_start, length - word_start) >= MOST_JOINERS)
        return false;
    /* A given word stays as it is, and pieces leave room for the words that must still come. */
    return (length > options->given.count || traits & COMMA) && !(last_traits & COMMA) &&
           length + missing < MOST_TOKENS &&
           !spells_banned(options, tokens, word_start, length, token);
}
