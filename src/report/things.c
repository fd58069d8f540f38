#include "report/things.h"

#include "base/tag_words.h"

#include <string.h>
#include <utf8proc.h>

typedef struct {
    const caption_word *word;
    int start, end; /* in the text; the same if it was not found there */
    bool is_joined; /* only a space parts it from the word before */
    bool is_noun;
} placed_word;

/* Steps over a character, and gives it in lower case, with one kind of apostrophe. */
static int32_t next_folded(const char **text) {
    int32_t character;
    ptrdiff_t length = utf8proc_iterate((const uint8_t *)*text, -1, &character);
    *text += MAX(length, 1);
    return character == 0x2019 ? '\'' : utf8proc_tolower(character);
}

/* Where the word ends if the text starts with it, or NULL. */
static const char *after_word(const char *text, const char *word) {
    while (*word)
        if (!*text || next_folded(&text) != next_folded(&word))
            return NULL;
    return text;
}

static void place_words(const caption_sentence *sentence, placed_word *words) {
    const char *text = sentence->text, *cursor = text;
    for (int i = 0; i < sentence->word_count; i++) {
        words[i].word = caption_sentence_word(sentence, i);
        for (const char *at = cursor; *at; next_folded(&at)) {
            const char *end = after_word(at, words[i].word->text);
            if (!end)
                continue;
            words[i].start = (int)(at - text);
            words[i].end = (int)(end - text);
            words[i].is_joined = i > 0 && at == cursor + 1 && *cursor == ' ';
            cursor = end;
            break;
        }
    }
}

static bool has_capital(const char *text) {
    int32_t first;
    return utf8proc_iterate((const uint8_t *)text, -1, &first) > 0 && utf8proc_isupper(first);
}

static bool is_article(const char *text) {
    return strcmp(text, "a") == 0 || strcmp(text, "an") == 0 || strcmp(text, "the") == 0;
}

static bool is_english_noun(const placed_word *word, const placed_word *next) {
    const char *tag = listed_tag(word->word->text);
    /* The list lacks rare verbs, but they give themselves away, as in "evokes a". */
    bool takes_object = next && next->is_joined && is_article(next->word->text);
    return word->word->is_keyword && !(tag && *tag == '\n') && !takes_object;
}

static bool is_compound(const placed_word *first, const placed_word *second) {
    SCOPED char *pair = format("%s %s", first->word->text, second->word->text);
    bool shares_map = first->word->attention == second->word->attention; /* as a name's words do */
    return second->is_joined && (shares_map || listed_tag(pair));
}

/* Words are in lower case, but for a translation's nouns. */
static void mark_nouns(placed_word *words, int count) {
    bool is_translation = false;
    for (int i = 0; i < count; i++)
        is_translation |= has_capital(words[i].word->text);
    for (int i = 0; i < count; i++) {
        const placed_word *next = i + 1 < count ? &words[i + 1] : NULL;
        if (is_translation)
            words[i].is_noun = has_capital(words[i].word->text);
        else
            words[i].is_noun = is_english_noun(&words[i], next);
        if (i > 0 && is_compound(&words[i - 1], &words[i]))
            words[i - 1].is_noun = words[i].is_noun = true;
    }
}

/* "The racket" is the "tennis racket" that came before. */
static int find_original(const placed_word *words, const mention *mentions, int index) {
    const char *head = words[mentions[index].end_word - 1].word->text;
    int earlier = 0;
    while (strcmp(words[mentions[earlier].end_word - 1].word->text, head) != 0)
        earlier++;
    return earlier;
}

int find_mentions(const caption_sentence *sentence, mention *mentions) {
    SCOPED placed_word *words = must(calloc(sentence->word_count + 1, sizeof *words));
    place_words(sentence, words);
    mark_nouns(words, sentence->word_count);
    int count = 0;
    for (int i = 0; i < sentence->word_count; i++) {
        if (!words[i].is_noun || words[i].start == words[i].end)
            continue;
        bool goes_on = count > 0 && mentions[count - 1].end_word == i && words[i].is_joined;
        if (!goes_on)
            mentions[count++] = (mention){.first_word = i, .start = words[i].start};
        mentions[count - 1].end_word = i + 1;
        mentions[count - 1].end = words[i].end;
    }
    for (int i = 0; i < count; i++)
        mentions[i].original = find_original(words, mentions, i);
    return count;
}
