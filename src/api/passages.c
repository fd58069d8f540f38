#include "api/passages.h"

#include "text/pieces.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* Common nouns that the model writes in German as they are in English. */
static const char *const STAND_INS[] = {"laptop", "zebra", "bus",  "taxi",
                                        "hotel",  "pizza", "ball", "hammer"};
enum { LONGEST_STAND_IN = 8 };

/* Below this, most of what the model writes for a rare word is made up. */
static const float BELIEVABLE = 0.1f;

static bool knows_the_stand_ins(const language *language) {
    for (int i = 0; i < COUNT_OF(STAND_INS); i++) {
        int token;
        if (split_word(language, STAND_INS[i], &token, 1) != 1 || token == language->unknown)
            return false;
    }
    return true;
}

static int most_attentive(const caption_sentence *sentence, int column) {
    int best = 0;
    for (int i = 1; i < sentence->word_count; i++)
        if (caption_sentence_word(sentence, i)->attention[column] >
            caption_sentence_word(sentence, best)->attention[column])
            best = i;
    return best;
}

/* A word that has to be spelt in pieces was rare in training, or absent. */
static void find_unknown(const language *language, const given_words *source,
                         const caption_sentence *draft, bool *is_unknown) {
    const char *word = "";
    for (int i = 0, column = -1; i < source->count; i++) {
        if (source->words[i]) {
            word = source->words[i];
            column++;
        }
        if (source->tokens[i] == language->unknown)
            is_unknown[column] = true;
        if (!(language->traits[source->tokens[i]] & PIECE))
            continue;
        const caption_word *guess = caption_sentence_word(draft, most_attentive(draft, column));
        bool is_believed = guess->is_keyword && guess->probability >= BELIEVABLE;
        if (isdigit((uint8_t)*word))
            is_believed = strcmp(guess->text, word) == 0;
        is_unknown[column] |= !is_believed;
    }
}

static const char *next_stand_in(passages *kept) {
    while (kept->stand_ins_used < COUNT_OF(STAND_INS)) {
        const char *stand_in = STAND_INS[kept->stand_ins_used++];
        bool is_in_source = false;
        for (int i = 0; i < kept->word_count; i++)
            is_in_source |= strstr(kept->words[i], stand_in) != NULL;
        if (!is_in_source)
            return stand_in;
    }
    return NULL;
}

static void list_words(passages *kept, const language *language, const given_words *source) {
    const char *text = source->text;
    for (int i = 0; i < source->count; i++) {
        if (!source->words[i])
            continue;
        kept->words[kept->word_count] = source->words[i];
        kept->is_keyword[kept->word_count] = !(language->traits[source->tokens[i]] & FUNCTION_WORD);
        kept->spellings[kept->word_count] = find_word(text);
        text = kept->spellings[kept->word_count++].end;
    }
}

/* Neighbours make one passage, as a name's words do. */
static void keep_word(passages *kept, int word, text_span quotation, bool is_quoted) {
    text_span text = is_quoted ? quotation : kept->spellings[word];
    passage *last = &kept->all[MAX(kept->count - 1, 0)];
    bool continues = kept->count > 0 && last->end == word && last->is_quoted == is_quoted;
    if (continues && is_quoted)
        continues = last->text.start == quotation.start;
    if (continues) {
        last->end++;
        last->text.end = text.end;
        return;
    }
    kept->all[kept->count++] = (passage){word, word + 1, text, .is_quoted = is_quoted};
}

void passages_find(passages *kept, const language *language, const given_words *source,
                   const caption_sentence *draft) {
    memset(kept, 0, sizeof *kept);
    if (!knows_the_stand_ins(language))
        return; /* then it was not trained on descriptions of photos */
    list_words(kept, language, source);
    bool is_unknown[CAPTION_MAX_WORDS] = {0};
    find_unknown(language, source, draft, is_unknown);
    text_span quotation = find_quotation(source->text);
    for (int word = 0; word < kept->word_count; word++) {
        const char *start = kept->spellings[word].start;
        while (quotation.start && quotation.end < start)
            quotation = find_quotation(quotation.end + character_length(quotation.end));
        bool is_quoted = quotation.start && quotation.start <= start;
        if (is_quoted || is_unknown[word])
            keep_word(kept, word, quotation, is_quoted);
    }
    for (passage *own = kept->all; own < kept->all + kept->count; own++)
        if (own->end - own->first < kept->word_count)
            own->stand_in = next_stand_in(kept);
}

const char *passages_mask(passages *kept, arena *arena) {
    size_t size = 1;
    for (int word = 0; word < kept->word_count; word++)
        size += strlen(kept->words[word]) + LONGEST_STAND_IN + 1;
    char *mask = arena_alloc(arena, size, 1);
    if (!mask)
        return NULL;
    kept->column_count = 0;
    passage *next = kept->all;
    for (int word = 0; word < kept->word_count;) {
        int first = word++;
        const char *text = kept->words[first];
        if (next < kept->all + kept->count && next->first == first) {
            next->column = kept->column_count;
            text = next->stand_in;
            word = next->end;
            next++;
        }
        if (!text)
            continue;
        size_t length = strlen(mask);
        snprintf(mask + length, size - length, "%s ", text);
        kept->word_of_column[kept->column_count++] = first;
    }
    return mask;
}

/* It must stand once and alone, perhaps with a genitive's s, or some of it would stay behind. */
static int find_stand_in(const caption_sentence *translation, const char *stand_in) {
    int place = -1;
    for (int i = 0; i < translation->word_count; i++) {
        const char *text = caption_sentence_word(translation, i)->text;
        char word[2 * LONGEST_WORD + 1];
        copy_lower_case(text, (int)MIN(strlen(text), LONGEST_WORD), word);
        const char *found = strstr(word, stand_in);
        if (!found)
            continue;
        const char *ending = found + strlen(stand_in);
        if (place >= 0 || found != word || (*ending && strcmp(ending, "s") != 0))
            return -1;
        place = i;
    }
    return place;
}

/* A noun that stands in for an adjective tends to push out the true noun after it. */
static bool has_swallowed_next(const passages *kept, const passage *own,
                               const caption_sentence *translation) {
    int next = own->column + 1;
    if (own->is_quoted || next >= kept->column_count || kept->word_of_column[next] != own->end ||
        !kept->is_keyword[own->end])
        return false;
    int place = most_attentive(translation, next);
    const caption_word *word = caption_sentence_word(translation, place);
    return place == own->place || !word->is_keyword;
}

static int place_to_insert(const passage *own, const caption_sentence *translation) {
    if (own->is_modifier && own->column < translation->columns)
        return most_attentive(translation, own->column);
    return own->column > 0 ? most_attentive(translation, own->column - 1) + 1 : 0;
}

bool passages_place(passages *kept, const caption_sentence *translation) {
    bool are_placed = true;
    for (passage *own = kept->all; own < kept->all + kept->count; own++) {
        if (!own->stand_in) {
            own->place = place_to_insert(own, translation);
            continue;
        }
        own->place = find_stand_in(translation, own->stand_in);
        own->is_modifier = has_swallowed_next(kept, own, translation);
        if (own->is_modifier || own->place < 0) {
            own->stand_in = own->is_modifier ? NULL : next_stand_in(kept);
            are_placed = false;
        }
    }
    return are_placed;
}
