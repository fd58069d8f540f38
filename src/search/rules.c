#include "search/rules.h"

#include "search/names.h"
#include "text/pieces.h"

#include <string.h>

/* More hyphens in a word are a loop, which the limit on words would never end. */
enum { MOST_JOINERS = 4 };

/* The last word of a token, which for a name is its noun. */
static const char *noun_of(const language *language, int token) {
    const char *text = language->words[token], *space = strrchr(text, ' ');
    return space ? space + 1 : text;
}

static bool is_same_or_plural(const char *word, const char *singular) {
    size_t length = strlen(singular);
    return strncmp(word, singular, length) == 0 &&
           (!word[length] || strcmp(word + length, "s") == 0 || strcmp(word + length, "es") == 0);
}

/* As in "a tree beside two trees". */
static bool was_said(const language *language, const int *tokens, int length, int token) {
    const char *noun = noun_of(language, token);
    for (int i = 0; i < length; i++) {
        const char *earlier = noun_of(language, tokens[i]);
        if (is_same_or_plural(noun, earlier) || is_same_or_plural(earlier, noun))
            return true;
    }
    return false;
}

/* A loop is a word twice running, three words again, or two words again that end on a content
 * word: "a cat and a cat". */
static bool would_loop(const language *language, const int *tokens, int length, int token) {
    if (length > 0 && tokens[length - 1] == token)
        return true;
    bool pair_is_enough = !(language->traits[token] & FUNCTION_WORD);
    if (language->bans_echoes && pair_is_enough && length > 1 && tokens[length - 2] == token)
        return true; /* "a hat and hat" */
    bool is_said_once = pair_is_enough && language->repeatable && !language->repeatable[token];
    if (is_said_once && was_said(language, tokens, length, token))
        return true;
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

/* How far a caption has come. */
typedef struct {
    const int *tokens;
    int length, words;
    int word_start; /* the last word's first token */
    int max_words, missing_words;
    uint8_t last_traits;
} partial_caption;

static partial_caption measure(const caption_options *options, const int *tokens, int length) {
    partial_caption caption = {tokens, length, .max_words = options_max_words(options)};
    for (int i = 0; i < length; i++) {
        caption.last_traits = options->language->traits[tokens[i]];
        if (starts_word(options, tokens, i, tokens[i])) {
            caption.words += words_in_token(options->language, tokens[i]);
            caption.word_start = i;
        }
    }
    caption.missing_words = options_min_words(options) - caption.words;
    return caption;
}

static bool may_start_word(const caption_options *options, const partial_caption *caption,
                           int token) {
    uint8_t traits = options->language->traits[token];
    if (traits & (PIECE | JOINER | COMMA))
        return false;
    if (caption->words + words_in_token(options->language, token) > caption->max_words)
        return false;
    if (caption->words + 1 == caption->max_words && traits & DANGLING)
        return false;
    return !options->banned || !options->banned[token];
}

static bool may_continue_word(const caption_options *options, const partial_caption *caption,
                              int token) {
    uint8_t traits = options->language->traits[token];
    int start = caption->word_start, length = caption->length;
    if (traits & JOINER &&
        count_joiners(options->language, caption->tokens + start, length - start) >= MOST_JOINERS)
        return false;
    if (length <= options->given.count && !(traits & COMMA))
        return false; /* a given word stays as it is */
    if (caption->last_traits & COMMA)
        return false;
    if (length + caption->missing_words >= MOST_TOKENS)
        return false; /* the words that must still come need the room */
    return !spells_banned(options, caption->tokens, start, length, token);
}

bool may_follow(const caption_options *options, const int *tokens, int length, int token,
                bool is_favourite) {
    const language *language = options->language;
    uint8_t traits = language->traits[token];
    partial_caption caption = measure(options, tokens, length);
    bool is_full = caption.words == caption.max_words;
    if (token == language->end)
        return is_full || (caption.missing_words <= 0 && !(caption.last_traits & DANGLING));
    if (traits & NOT_A_WORD || length == MOST_TOKENS || options->given.is_whole_sentence)
        return false;
    if (!language->allows_loops && would_loop(language, tokens, length, token))
        return false;
    if (length + 1 == MOST_TOKENS && traits & DANGLING)
        return false;
    if (length > 0 && breaks_grammar(language, tokens[length - 1], token))
        return false;
    if (starts_word(options, tokens, length, token))
        return may_start_word(options, &caption, token);
    /* Where no new word may start, an unlikely piece must not win for want of rivals. */
    if (is_full && !is_favourite)
        return false;
    return may_continue_word(options, &caption, token);
}
