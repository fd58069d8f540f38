#include "check/claims.h"

#include "base/strings.h"
#include "text/words.h"

#include <ctype.h>
#include <string.h>

enum { FEWEST_WORDS = 2, SHORTEST_TAIL = 4 };

static const char SAYS[] = " says say reads saying stating spells ";
/* These lead up to print only before a capital or a digit. */
static const char TITLES[] = " titled entitled labeled labelled captioned headed called named "
                             "reading marked ";
static const char WRITING[] = " text word words letter letters number numbers title subtitle "
                              "heading headline caption label name phrase message slogan writing "
                              "inscription ";
static const char SHOWS[] = " shows showing displays displaying features featuring has contains "
                            "containing includes including starring about of by between ";
static const char RELATIVES[] = " that which ", ARTICLES[] = " a an the ";
static const char *const OPENING_MARKS[] = {"\"", "“", "'", "‘", "«"};
static const char *const CLOSING_MARKS[] = {"\"", "”", "'", "’", "»"};

static bool holds_mark(const char *start, const char *end, const char *const *marks) {
    for (int i = 0; i < COUNT_OF(OPENING_MARKS); i++)
        if (holds_text(start, end - start, marks[i]))
            return true;
    return false;
}

/* What follows the word's last letter or digit. */
static const char *marks_after(const char *spelling) {
    for (text_span part = find_word(spelling); part.start; part = find_word(part.end))
        spelling = part.end;
    return spelling;
}

static bool opens_quotation(const caption_word *word) {
    const char *core = find_word(word->spelling).start;
    return holds_mark(word->spelling, core ? core : strchr(word->spelling, '\0'), OPENING_MARKS);
}

/* An apostrophe, as in "teachers' pay", closes only what a single mark opened. */
static bool closes_quotation(const caption_word *word, const caption_word *first) {
    const char *marks = marks_after(word->spelling);
    if (word == first && marks == word->spelling)
        marks += character_length(marks);
    if (strchr(first->spelling, '"') || strstr(first->spelling, "“"))
        return strchr(marks, '"') || strstr(marks, "”");
    return holds_mark(marks, strchr(marks, '\0'), CLOSING_MARKS);
}

static bool is_name(const caption_word *word) {
    const char *core = find_word(word->spelling).start;
    return core && (isupper((uint8_t)*core) || isdigit((uint8_t)*core) || (uint8_t)*core > 127);
}

static bool ends_phrase(const caption_word *word) {
    return strpbrk(marks_after(word->spelling), ",;.!?") != NULL;
}

static span quotation_from(span sentence, int first) {
    int last = first;
    while (last + 1 < sentence.end &&
           !closes_quotation(word_at(sentence, last), word_at(sentence, first)))
        last++;
    return (span){sentence.text, first, last + 1};
}

/* Up to a comma or a quotation. Little words such as "of" stay if a name follows them. */
static span phrase_from(span sentence, int first) {
    bool is_of_names = is_name(word_at(sentence, first));
    int end = first + 1;
    for (int at = end; at < sentence.end && !ends_phrase(word_at(sentence, at - 1)); at++) {
        const caption_word *word = word_at(sentence, at);
        if (opens_quotation(word))
            break;
        if (is_name(word) || (!is_of_names && word->is_keyword))
            end = at + 1;
        else if (!is_among(word, " of the "))
            break;
    }
    return (span){sentence.text, first, end};
}

claim find_claim(span sentence, int from) {
    for (int at = from; at < sentence.end; at++) {
        const caption_word *word = word_at(sentence, at);
        if (opens_quotation(word))
            return (claim){quotation_from(sentence, at), CLAIM_QUOTED};
        if (at == sentence.first)
            continue;
        const caption_word *before = word_at(sentence, at - 1);
        bool is_led_up_to = is_among(before, TITLES) || is_among(before, WRITING);
        bool is_said = is_among(before, SAYS) && (word->is_keyword || is_name(word));
        if (is_said || (is_led_up_to && is_name(word) && !ends_phrase(before)))
            return (claim){phrase_from(sentence, at), CLAIM_REPORTED};
        if (is_name(word))
            return (claim){phrase_from(sentence, at), CLAIM_NAME};
    }
    return (claim){{sentence.text, sentence.end, sentence.end}, CLAIM_NAME};
}

static bool leads_up(const caption_word *word) {
    return is_among(word, SAYS) || is_among(word, TITLES) || is_among(word, SHOWS);
}

static bool may_cut_before(span sentence, int at) {
    if (at - sentence.first < FEWEST_WORDS)
        return false;
    const caption_word *last = word_at(sentence, at - 1);
    if (!last->is_keyword || leads_up(last) || is_among(word_at(sentence, at - 2), RELATIVES))
        return false;
    if (is_among(last, " following ") || is_among(word_at(sentence, at - 2), " following "))
        return false;
    if (is_among(last, WRITING) && at - sentence.first > FEWEST_WORDS)
        return false;
    return leads_up(word_at(sentence, at)) || may_end_before(sentence, at, FEWEST_WORDS);
}

static bool ends_in(const caption_word *word, const char *ending) {
    size_t length = strlen(word->text), own = strlen(ending);
    return length > own && strcmp(word->text + length - own, ending) == 0;
}

static bool is_plain_keyword(const caption_word *word) {
    return word->is_keyword && !leads_up(word);
}

/* As in `a red "Stop" sign`, which is a phrase without it too. */
static bool qualifies_noun(span sentence, span words) {
    if (words.first == sentence.first || words.end == sentence.end ||
        ends_phrase(word_at(sentence, words.end - 1)))
        return false;
    int article = words.first - 1;
    const caption_word *before = word_at(sentence, article), *noun = word_at(sentence, words.end);
    if (article > sentence.first && is_plain_keyword(before) && !is_among(before, WRITING))
        article--;
    return is_among(word_at(sentence, article), ARTICLES) && is_plain_keyword(noun) &&
           !is_name(noun) && !ends_in(noun, "ing") && !ends_in(noun, "ed") && !ends_in(noun, "s");
}

/* The last place before the claim that ends a clause, or else that follows a telling word. */
static int cut_before(span sentence, int first, int earliest) {
    int least = MAX(earliest, sentence.first);
    for (int cut = first; cut > least; cut--)
        if (may_cut_before(sentence, cut))
            return cut;
    for (int cut = first; least == 0 && cut > 0; cut--)
        if (is_plain_keyword(word_at(sentence, cut - 1)))
            return cut;
    return least;
}

span clause_of(span sentence, claim claim, int earliest) {
    if (qualifies_noun(sentence, claim.words))
        return claim.words;
    int cut = cut_before(sentence, claim.words.first, earliest);
    /* The end of "A sign that says X hangs from a pole" is not about X, and stays. */
    const caption_word *lead = word_at(sentence, cut), *tail = word_at(sentence, claim.words.end);
    bool is_aside = cut > sentence.first && (is_among(lead, RELATIVES) || is_among(lead, TITLES));
    if (is_aside && sentence.end - claim.words.end >= SHORTEST_TAIL &&
        is_among(tail, " is are hangs stands sits on in against ") &&
        !ends_phrase(word_at(sentence, claim.words.end - 1)))
        return (span){sentence.text, cut, claim.words.end};
    return (span){sentence.text, cut, sentence.end};
}
