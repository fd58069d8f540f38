#include "check/clauses.h"

#include "text/words.h"

#include <ctype.h>
#include <string.h>

static const char CLAUSE_STARTS[] = " with while which that and as but ";
static const char PHRASE_STARTS[] = " in on at near against under next from for ";
static const char CANNOT_END[] =
    " a an the of is are was were has have be been it its their his her "
    "and or to by that which some ";

bool is_among(const caption_word *word, const char *list) {
    return is_listed_word(word->text, (int)strlen(word->text), list);
}

static int count_quotes(const char *text) {
    int count = 0;
    for (; *text; text++)
        count += *text == '"';
    return count;
}

/* A full stop ends it only before a capital, outside a quotation, and not after "St." or "U.S.". */
span sentence_from(const caption_sentence *text, int first) {
    span found = {text, first, first};
    for (int quotes = 0; found.end < text->word_count;) {
        const caption_word *word = word_at(found, found.end++), *next = word_at(found, found.end);
        quotes += count_quotes(word->spelling);
        size_t length = strlen(word->spelling);
        bool is_short_name =
            isupper((uint8_t)*word->spelling) && (length <= 3 || word->spelling[length - 3] == '.');
        if (strpbrk(word->spelling, ".!?") && quotes % 2 == 0 && !is_short_name && next &&
            isupper((uint8_t)*next->spelling))
            break;
    }
    return found;
}

bool may_end_before(span sentence, int at, int fewest_words) {
    int quotes = 0, commas = 0;
    for (int i = sentence.first; i < at; i++) {
        quotes += count_quotes(word_at(sentence, i)->spelling);
        commas += i + 1 < at && strchr(word_at(sentence, i)->spelling, ',');
    }
    const caption_word *last = word_at(sentence, at - 1), *next = word_at(sentence, at);
    if (at - sentence.first < fewest_words || quotes % 2 || is_among(last, CANNOT_END))
        return false;
    if (strchr(last->spelling, ','))
        return commas == 0; /* a second comma is likely that of a list */
    const char *ending = last->text + MAX(3, strlen(last->text)) - 3;
    bool wants_more = strcmp(ending, "ing") == 0 || (*ending && strcmp(ending + 1, "ed") == 0);
    if (wants_more || !last->is_keyword)
        return false;
    if (strcmp(next->text, "and") == 0) /* and not in "black and white" */
        return at + 1 < sentence.end && is_among(word_at(sentence, at + 1), " a an the ");
    return is_among(next, CLAUSE_STARTS) || is_among(next, PHRASE_STARTS);
}
