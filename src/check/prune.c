#include "check/prune.h"

#include "check/clauses.h"

#include <stdio.h>
#include <string.h>

enum { FEWEST_WORDS = 6, MOST_SENTENCE_BYTES = 1000 };

static const char HEDGES[] = " possibly likely probably perhaps presumably might may could seems "
                             "seem suggests suggest suggesting indicates indicating implying "
                             "appears appear ";

/* Up to the last place where it may end before its first doubtful word. With no such place, a hedge
 * leaves nothing, and an unsure word stays. */
static span sure_part(span sentence, const match_rules *rules, int fixed_words) {
    int cut = sentence.first;
    for (int at = sentence.first; at < sentence.end; at++) {
        if (at < fixed_words)
            continue;
        if (at > sentence.first && may_end_before(sentence, at, FEWEST_WORDS))
            cut = at;
        const caption_word *word = word_at(sentence, at);
        bool is_unsure = word->is_keyword && word->probability < rules->unsure_word;
        if (is_among(word, HEDGES) || (is_unsure && cut > sentence.first))
            return (span){sentence.text, sentence.first, cut};
    }
    return sentence;
}

static void append_words(char *text, size_t size, span words) {
    for (int at = words.first; at < words.end; at++) {
        size_t length = strlen(text);
        const char *spelling = word_at(words, at)->spelling;
        if (length + strlen(spelling) + 2 <= size)
            snprintf(text + length, size - length, "%s%s", length ? " " : "", spelling);
    }
}

/* A later sentence is read after the first, since alone it seldom says what the picture is of. */
static bool logit_of(const match_target *picture, span first, span later, float *logit,
                     caption_error *error) {
    char text[MOST_SENTENCE_BYTES] = "";
    append_words(text, sizeof text, first);
    append_words(text, sizeof text, later);
    return match_logit(picture, text, logit, error);
}

static bool choose_words(const caption_sentence *text, const match_target *picture, int fixed_words,
                         bool *is_kept, caption_error *error) {
    const match_rules *rules = picture->matcher->rules;
    span first = {text, 0, 0};
    float alone = 0;
    for (span whole = first; whole.end < text->word_count;) {
        whole = sentence_from(text, whole.end);
        span part = sure_part(whole, rules, fixed_words);
        if (whole.first == 0) {
            part = first = part.end > part.first ? part : whole;
            if (whole.end < text->word_count && !logit_of(picture, first, (span){0}, &alone, error))
                return false;
        } else if (part.first >= fixed_words && part.end > part.first) {
            float together;
            if (!logit_of(picture, first, part, &together, error))
                return false;
            if (together < alone - rules->sentence_loss)
                continue;
        }
        for (int at = part.first; at < part.end; at++)
            is_kept[at] = true;
    }
    return true;
}

bool prune_description(caption_result *result, const match_target *picture, int fixed_words,
                       caption_error *error) {
    const caption_sentence *text = caption_result_sentence(result, 0);
    bool *is_kept = arena_alloc(result_arena(result), text->word_count, sizeof *is_kept);
    if (!is_kept)
        return OUT_OF_MEMORY(error);
    if (!choose_words(text, picture, fixed_words, is_kept, error))
        return false;
    if (!result_keep_words(result, is_kept))
        return OUT_OF_MEMORY(error);
    return true;
}
