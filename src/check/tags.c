#include "check/tags.h"

#include "base/tag_words.h"
#include "platform/embed.h"
#include "search/names.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Tags that would alarm or wound if they were wrong, a line each. From tools/tag_words.py. */
EMBED(sensitive_tags, "check/sensitive_tags.txt");

static const float FAINTEST = 0.01f;
static const float LEAST_SENSITIVE = 0.8f;
/* Beside a memory, words that nothing verifies tell mostly of the setting, and count for less. */
static const float WORDS_BESIDE_MEMORY = 0.5f;

/* The tag's entry, which takes the place of the faintest if the list is full. */
static tag *entry_for(tag_list *list, const char *text) {
    tag added = {0}, *faintest = list->tags;
    snprintf(added.text, sizeof added.text, "%.*s", (int)strcspn(text, "\n"), text);
    for (tag *known = list->tags; known < list->tags + list->count; known++) {
        if (strcmp(known->text, added.text) == 0)
            return known;
        faintest = known->probability < faintest->probability ? known : faintest;
    }
    tag *place = list->count < COUNT_OF(list->tags) ? &list->tags[list->count++] : faintest;
    *place = added;
    return place;
}

static void raise_to(float *value, float least) {
    *value = MAX(*value, least);
}

/* NULL for a word that is no tag. */
static const char *tag_of(const language *language, int token) {
    if (language->traits[token] & (NOT_A_WORD | FUNCTION_WORD | PIECE | JOINER | COMMA))
        return NULL;
    const memory_name *name = name_of_token(language, token);
    if (name)
        return name->singular;
    const char *listed = listed_tag(language->words[token]);
    if (!listed)
        return language->words[token];
    return *listed == '\n' ? NULL : listed;
}

static void add_word(tag_list *list, const language *language, const word_prediction *prediction,
                     int token, float probability) {
    const char *compound = NULL, *own = tag_of(language, token);
    if (prediction->previous >= 0) {
        char pair[2 * LONGEST_WORD + 2];
        snprintf(pair, sizeof pair, "%s %s", language->words[prediction->previous],
                 language->words[token]);
        compound = listed_tag(pair);
    }
    if (compound) {
        probability *= prediction->previous_probability;
        raise_to(&entry_for(list, compound)->probability, probability);
        const char *first = tag_of(language, prediction->previous);
        if (first)
            raise_to(&entry_for(list, first)->in_compounds, probability);
    } else if (own) {
        raise_to(&entry_for(list, own)->probability, probability);
    }
}

void tags_add_words(tag_list *list, const language *language, const word_prediction *prediction) {
    float weight = prediction->weight;
    float least = prediction->normaliser + (float)log((double)FAINTEST / weight);
    for (int token = 0; token < language->size; token++)
        if (prediction->logits[token] > least)
            add_word(list, language, prediction, token,
                     weight *
                         (float)exp((double)prediction->logits[token] - prediction->normaliser));
}

static int likeliest_first(const void *one, const void *other) {
    const tag *a = one, *b = other;
    if (a->probability != b->probability)
        return a->probability < b->probability ? 1 : -1;
    return strcmp(a->text, b->text);
}

static bool is_sensitive(const tag *tag) {
    char key[LONGEST_WORD + 3];
    snprintf(key, sizeof key, "\n%.*s\n", LONGEST_WORD, tag->text);
    return strstr(sensitive_tags, key) != NULL;
}

static void rank(tag_list *list) {
    for (tag *tag = list->tags; tag < list->tags + list->count; tag++)
        if (tag->probability >= FAINTEST && tag->probability < LEAST_SENSITIVE && is_sensitive(tag))
            tag->probability = 0;
    qsort(list->tags, list->count, sizeof *list->tags, likeliest_first);
    list->count = MIN(list->count, MOST_TAGS);
    while (list->count > 0 && list->tags[list->count - 1].probability < FAINTEST)
        list->count--;
}

void tags_finish(tag_list *list, const retrieval *found, bool has_text_tower,
                 const caption_options *options) {
    for (tag *tag = list->tags; tag < list->tags + list->count; tag++) {
        tag->probability -= tag->in_compounds;
        tag->as_word = tag->probability;
        if (found && !has_text_tower)
            tag->probability *= WORDS_BESIDE_MEMORY;
    }
    for (int i = 0; found && i < found->tag_count; i++) {
        const memory_name *name = &found->tags[i];
        if (name->share >= FAINTEST)
            raise_to(&entry_for(list, name->singular)->probability, name->share);
    }
    for (int i = 0; i < list->count; i++)
        if (holds_banned_word(options, list->tags[i].text))
            list->tags[i].probability = 0;
    rank(list);
}

/* The best of the memory's entries with this name, or -1. */
static int entry_named(const memory_head *memory, const char *name) {
    int best = -1;
    for (int i = PLAIN_PHOTO + 1; i < memory->spec->size; i++) {
        const char *own = memory->spec->entries[i].singular;
        if (*own != *name || strcmp(own, name) != 0)
            continue;
        if (best < 0 || memory->shares[i] > memory->shares[best])
            best = i;
    }
    return best;
}

/* A tag is likely if it is the picture's subject, which its share tells, or if the decoder would
 * write it and the text tower's vector for it fits. A word that has no vector cannot be verified.
 */
static float verified(const tag *tag, const matcher *matcher) {
    const memory_head *memory = &matcher->memory;
    int entry = entry_named(memory, tag->text);
    if (entry < 0)
        return tag->probability / 2;
    const float *weights = matcher->rules->tag_weights;
    double word = log((double)MAX(tag->as_word, FAINTEST));
    /* Less its prior, which is of being the subject and not of being there. */
    float fit = memory->scores[entry] - memory->spec->vectors.layer.bias[entry];
    float as_word = sigmoid_of(weights[0] * word + weights[1] * fit + weights[2]);
    return MAX(MIN(memory->shares[entry], 1), tag->as_word >= FAINTEST ? as_word : 0);
}

void tags_verify(tag_list *list, const matcher *matcher) {
    for (tag *tag = list->tags; tag < list->tags + list->count; tag++)
        tag->probability = verified(tag, matcher);
    rank(list);
}
