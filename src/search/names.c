#include "search/names.h"

#include <math.h>
#include <string.h>

void photo_names_init(photo_names *names, int vocabulary_size, arena *arena) {
    names->words = arena_alloc(arena, vocabulary_size, sizeof *names->words);
    names->traits = arena_alloc(arena, vocabulary_size, sizeof *names->traits);
    names->banned = arena_alloc(arena, vocabulary_size, sizeof *names->banned);
}

/* What follows the word at the start of `name`, or NULL if `word` is not that word. */
static const char *after_word(const char *name, const char *word) {
    size_t length = strlen(word);
    if (strncmp(name, word, length) != 0 || (name[length] && name[length] != ' '))
        return NULL;
    return name + length + (name[length] == ' ');
}

bool holds_banned_word(const caption_options *options, const char *name) {
    for (const banned_word *ban = options->banned_words; ban; ban = ban->next)
        for (const char *at = name; at; at = strchr(at, ' ') ? strchr(at, ' ') + 1 : NULL)
            if (after_word(at, ban->text))
                return true;
    return false;
}

/* How many given words from `first` on spell the name; 0 if they do not. */
static int spelt_length(const given_words *given, int first, const char *name) {
    for (int at = first; at < given->count && given->words[at]; at++) {
        name = after_word(name, given->words[at]);
        if (!name)
            return 0;
        if (!*name)
            return at - first + 1;
    }
    return 0;
}

/* A given sentence takes the tokens that the search would have written it with. */
static void respell_given(photo_names *names, const given_words *typed) {
    const language *language = &names->language;
    given_words *given = &names->options.given;
    given->count = 0;
    for (int at = 0, length; at < typed->count; at += MAX(1, length), given->count++) {
        given->tokens[given->count] = typed->tokens[at];
        given->words[given->count] = typed->words[at];
        length = 0;
        for (int i = 0; i < 2 * language->names->slot_count; i++) {
            int token = language->first_name + i;
            int own = spelt_length(typed, at, language->words[token]);
            if (own <= length)
                continue;
            length = own;
            given->tokens[given->count] = token;
            given->words[given->count] = language->words[token];
        }
    }
}

static void bind_token(photo_names *names, const caption_options *options, int index) {
    const memory_name *name = &names->language.names->slots[index / 2];
    const char *text = index % 2 ? name->plural : name->singular;
    int first = options->language->first_name, token = first + index, earlier = first;
    names->words[token] = text;
    while (strcmp(names->words[earlier], text) != 0)
        earlier++;
    int word = language_find(options->language, text);
    bool is_word = word != options->language->unknown;
    names->twins[index] = is_word ? word : -1;
    if (earlier < token)
        names->twins[index] = earlier;
    names->traits[token] = NAME | (earlier < token ? NOT_A_WORD : 0);
    names->traits[token] |= is_word ? options->language->traits[word] & FUNCTION_WORD : 0;
    /* The decoder knows its own words, which may be used otherwise: "a tennis player". */
    if (!is_word && (index % 2 || !name->is_countable))
        names->traits[token] |= NO_ARTICLE;
    names->banned[token] = holds_banned_word(options, text);
}

const caption_options *photo_names_bind(photo_names *names, const caption_options *options,
                                        const retrieval *found) {
    size_t size = options->language->size;
    names->language = *options->language;
    names->language.names = found;
    names->language.words = memcpy(names->words, names->language.words, size * sizeof(char *));
    names->language.traits = memcpy(names->traits, names->language.traits, size);
    names->options = *options;
    names->options.language = &names->language;
    if (options->banned)
        names->options.banned = memcpy(names->banned, options->banned, size * sizeof(bool));
    for (int index = 0; index < 2 * found->slot_count; index++)
        bind_token(names, options, index);
    respell_given(names, &options->given);
    return &names->options;
}

static void move_probability(float *logits, int from, int to) {
    /* In double, so that libm's last bit, which varies with the CPU, is rounded away. */
    double larger = MAX(logits[from], logits[to]), smaller = MIN(logits[from], logits[to]);
    logits[to] = (float)(larger + log1p(exp(smaller - larger)));
    logits[from] = -INFINITY;
}

void photo_names_merge(const photo_names *names, float *logits) {
    const language *language = &names->language;
    for (int i = 0; i < 2 * language->names->slot_count; i++) {
        int token = language->first_name + i, twin = names->twins[i];
        if (twin >= 0 && language->traits[twin] & NAME)
            move_probability(logits, token, twin);
        else if (twin >= 0)
            move_probability(logits, twin, token);
    }
}

const memory_name *name_of_token(const language *language, int token) {
    if (!(language->traits[token] & NAME))
        return NULL;
    return &language->names->slots[(token - language->first_name) / 2];
}

static bool is_article(const language *language, int token) {
    return strcmp(language->words[token], "a") == 0 || strcmp(language->words[token], "an") == 0;
}

const char *article_before(const language *language, int token, int next) {
    const memory_name *name = name_of_token(language, next);
    if (!name || !is_article(language, token))
        return NULL;
    return name->takes_an ? "an" : "a";
}

bool breaks_grammar(const language *language, int previous, int token) {
    if (!(language->traits[token] & NAME))
        return false;
    if (is_article(language, previous))
        return language->traits[token] & NO_ARTICLE;
    const char *before = language->words[previous];
    return !(language->traits[previous] & FUNCTION_WORD) &&
           strncmp(language->words[token], before, strlen(before)) == 0;
}
