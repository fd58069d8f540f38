#include "check/quotes.h"

#include "base/strings.h"
#include "check/claims.h"
#include "check/likeness.h"
#include "check/print_maps.h"
#include "text/words.h"

#include <stdio.h>
#include <string.h>

enum {
    FEWEST_LATER_WORDS = 4,
    MOST_LEAD_WORDS = 3,
    FEWEST_UNSEEN_BYTES = 2,
    MOST_GROWTH = 2,
    SHORT_SENTENCE = 6
};
static const float SURE = 0.3f, SURER_THAN_TESSERACT = 0.6f;

/* A text that is being written anew, in the result's arena. */
typedef struct {
    caption_result *result;
    caption_word *words;
    int count;
} rewriting;

static rewriting start_rewriting(caption_result *result, int room) {
    return (rewriting){result, arena_alloc(result_arena(result), room, sizeof(caption_word)), 0};
}

static void copy_words(rewriting *self, span words) {
    for (int at = words.first; at < words.end; at++)
        self->words[self->count++] = *word_at(words, at);
}

static const char *join(caption_result *result, const char *before, text_span middle,
                        const char *after) {
    int length = (int)(middle.end - middle.start);
    size_t size = strlen(before) + length + strlen(after) + 1;
    char *text = arena_alloc(result_arena(result), size, 1);
    if (!text)
        return "";
    snprintf(text, size, "%s%.*s%s", before, length, middle.start, after);
    return text;
}

static text_span whole(const char *text) {
    return (text_span){text, strchr(text, '\0')};
}

static bool is_quotation_mark(const char *text) {
    return *text == '"' || strncmp(text, "“", 3) == 0 || strncmp(text, "”", 3) == 0;
}

/* Less its own quotation marks, and with `last` its closing punctuation. */
static text_span bare(const char *spelling, bool is_last) {
    text_span inner = whole(spelling);
    while (is_quotation_mark(inner.start))
        inner.start += character_length(inner.start);
    for (const char *at = inner.start; at < inner.end; at++)
        if (is_quotation_mark(at))
            inner.end = at;
    while (is_last && inner.end > inner.start + 1 && strchr(",;:.", inner.end[-1]))
        inner.end--;
    return inner;
}

static void enclose(caption_result *result, caption_word *words, int count, const char *ending) {
    for (int i = 0; i < count; i++) {
        bool is_last = i + 1 == count;
        words[i].spelling = join(result, i == 0 ? "\"" : "", bare(words[i].spelling, is_last),
                                 is_last ? ending : "");
    }
}

static caption_word word_from_print(caption_result *result, const reading *print, int index) {
    const caption_printed_word *printed = &print->words[index];
    text_span core = find_word(printed->text);
    if (!core.start)
        core = whole(printed->text);
    for (text_span more = find_word(core.end); more.start; more = find_word(more.end))
        core.end = more.end;
    char *text = arena_alloc(result_arena(result), core.end - core.start + 1, 2);
    if (text)
        copy_lower_case(core.start, (int)(core.end - core.start), text);
    return (caption_word){text ? text : "", printed->confidence,
                          .attention = map_of_boxes(result, print, index, 1), .is_keyword = true,
                          .spelling = join(result, "", whole(printed->text), "")};
}

static void copy_mended(rewriting *self, claim claim, const reading *print, likeness found) {
    caption_word *words = self->words + self->count;
    for (int i = 0; i < found.count; i++)
        self->words[self->count++] = word_from_print(self->result, print, found.first + i);
    const char *last = word_at(claim.words, claim.words.end - 1)->spelling;
    const char *mark = strpbrk(bare(last, true).end, ",;:.");
    enclose(self->result, words, found.count, (char[]){'"', (char)(mark ? *mark : 0), '\0'});
}

/* Two readers agree on these words, so none of them is doubtful any more. */
static void copy_confirmed(rewriting *self, claim claim, const reading *print, likeness found) {
    bool is_word_for_word = found.count == claim.words.end - claim.words.first;
    for (int i = 0; claim.words.first + i < claim.words.end; i++) {
        caption_word word = *word_at(claim.words, claim.words.first + i);
        int index = found.first + (is_word_for_word ? i : 0);
        word.probability = MAX(word.probability, print->words[index].confidence);
        word.attention =
            map_of_boxes(self->result, print, index, is_word_for_word ? 1 : found.count);
        self->words[self->count++] = word;
    }
}

static bool was_told(const evidence *evidence, span words) {
    for (int at = words.first; at < words.end; at++)
        if (!evidence->told || !holds_in_any_case(evidence->told, word_at(words, at)->text))
            return false;
    return true;
}

/* Whether each word has at least this probability, or is somewhere in the print. A lone letter is
 * as often a shape in a logo. */
static bool is_sure(const evidence *evidence, span words, float least) {
    size_t bytes = 0;
    for (int at = words.first; at < words.end; at++) {
        bytes += strlen(word_at(words, at)->text);
        if (word_at(words, at)->probability < least &&
            !find_in_print(evidence->print, (span){words.text, at, at + 1}).is_exact)
            return false;
    }
    return bytes >= FEWEST_UNSEEN_BYTES;
}

static bool stands_unread(claim claim, const evidence *evidence, bool may_mend) {
    if (claim.words.first < evidence->fixed_words || was_told(evidence, claim.words))
        return true;
    if (claim.kind == CLAIM_NAME)
        return !evidence->is_lettered || is_sure(evidence, claim.words, SURE);
    return !evidence->is_print &&
           is_sure(evidence, claim.words, may_mend ? SURER_THAN_TESSERACT : SURE);
}

/* False, with nothing copied, if the claim has no evidence. */
static bool copy_claim(rewriting *self, claim claim, const evidence *evidence) {
    likeness found = find_in_print(evidence->print, claim.words);
    int other_words = self->count + claim.words.text->word_count - claim.words.end;
    int room =
        MIN(MOST_GROWTH * (claim.words.end - claim.words.first), CAPTION_MAX_WORDS - other_words);
    bool may_mend = evidence->may_add_words && claim.kind != CLAIM_NAME && found.count > 0 &&
                    found.count <= room;
    if (found.is_exact)
        copy_confirmed(self, claim, evidence->print, found);
    else if (stands_unread(claim, evidence, may_mend))
        copy_words(self, claim.words);
    else if (may_mend)
        copy_mended(self, claim, evidence->print, found);
    else
        return false;
    return true;
}

static void end_sentence(rewriting *self) {
    caption_word *last = &self->words[self->count - 1];
    last->spelling = with_full_stop(self->result, last->spelling);
}

/* "An Apple logo" leaves "A logo". */
static void fit_article(rewriting *self, const caption_word *next) {
    caption_word *article = &self->words[self->count - 1];
    if (!is_among(article, " a an "))
        return;
    bool takes_an = strchr("aeiou", *next->text);
    article->text = takes_an ? "an" : "a";
    text_span letter = {article->spelling, article->spelling + 1};
    article->spelling = join(self->result, "", letter, takes_an ? "n" : "");
}

/* For a text that opens with a claim, since a text cannot be empty. */
static void add_bare_subject(rewriting *self, const caption_word *model) {
    static const char *const WORDS[][2] = {{"a", "A"}, {"picture", "picture"}};
    for (int i = 0; i < COUNT_OF(WORDS); i++)
        self->words[self->count++] =
            (caption_word){WORDS[i][0], model->probability, .attention = model->attention,
                           .spelling = WORDS[i][1]};
}

static void check_sentence(rewriting *self, span sentence, const evidence *evidence,
                           quoted_words *first) {
    int start = self->count;
    for (int at = sentence.first; at < sentence.end;) {
        claim claim = find_claim(sentence, at);
        copy_words(self, (span){sentence.text, at, claim.words.first});
        int before = self->count;
        if (claim.words.first == sentence.end)
            return;
        if (copy_claim(self, claim, evidence)) {
            if (first->count == 0 && claim.kind != CLAIM_NAME)
                *first = (quoted_words){self->words + before, self->count - before};
            at = claim.words.end;
            continue;
        }
        span clause = clause_of(sentence, claim, MAX(at, evidence->fixed_words));
        self->count -= claim.words.first - clause.first;
        if (self->count == 0)
            add_bare_subject(self, word_at(sentence, 0));
        else if (start > 0 && self->count - start < FEWEST_LATER_WORDS &&
                 sentence.first >= evidence->fixed_words && first->words < self->words + start) {
            self->count = start;
            return;
        }
        at = clause.end;
        if (at == sentence.end)
            end_sentence(self);
        else
            fit_article(self, word_at(sentence, at));
    }
}

bool check_quotations(caption_result *result, const evidence *evidence, quoted_words *first) {
    const caption_sentence *text = caption_result_sentence(result, 0);
    rewriting self = start_rewriting(result, text->word_count * MOST_GROWTH);
    *first = (quoted_words){self.words, 0};
    for (span sentence = {text, 0, 0}; self.words && sentence.end < text->word_count;) {
        sentence = sentence_from(text, sentence.end);
        check_sentence(&self, sentence, evidence, first);
    }
    /* Later steps move the text's own words. */
    caption_word *kept = arena_alloc(result_arena(result), first->count + 1, sizeof *kept);
    if (result_arena(result)->failed)
        return false;
    first->words = memcpy(kept, first->words, first->count * sizeof *kept);
    return result_replace_words(result, self.words, self.count);
}

static bool is_wrapped_at_hyphen(const caption_printed_word *word,
                                 const caption_printed_word *next) {
    size_t length = strlen(word->text);
    return word->line != next->line && length > 1 && word->text[length - 1] == '-';
}

bool quote_headline(caption_result *result, const reading *print, headline headline,
                    quoted_words *quoted) {
    caption_word *words = arena_alloc(result_arena(result), headline.count + 1, sizeof *words);
    int count = 0;
    for (int at = headline.first; words && at < headline.first + headline.count; at++) {
        words[count++] = word_from_print(result, print, at);
        if (count > 1 && is_wrapped_at_hyphen(&print->words[at - 1], &print->words[at])) {
            count--;
            caption_word *start = &words[count - 1], *end = &words[count];
            start->spelling = join(result, start->spelling, whole(end->spelling), "");
            start->text = join(result, start->text, whole("-"), end->text);
        }
    }
    *quoted = (quoted_words){words, count};
    return !result_arena(result)->failed;
}

static bool holds_word(const caption_sentence *text, const caption_word *word) {
    for (int at = 0; at < text->word_count; at++)
        if (strcmp(caption_sentence_word(text, at)->text, word->text) == 0)
            return true;
    return false;
}

bool holds_most_of(const caption_result *result, quoted_words quoted) {
    int held = 0;
    for (int i = 0; i < quoted.count; i++)
        held += holds_word(caption_result_sentence(result, 0), &quoted.words[i]);
    return 3 * held > 2 * quoted.count;
}

/* These words are ours, and take the map and the probability of the first that is quoted. */
static void add_lead(rewriting *self, const char *lead, const caption_word *quoted) {
    for (text_span word = find_word(lead); word.start; word = find_word(word.end)) {
        const char *text = join(self->result, "", word, "");
        self->words[self->count++] = (caption_word){
            text, quoted->probability, .attention = quoted->attention, .spelling = text};
    }
}

bool add_quotation(caption_result *result, const char *lead, quoted_words quoted) {
    const caption_sentence *text = caption_result_sentence(result, 0);
    span sentence = sentence_from(text, 0);
    int most_words = text->word_count + MOST_LEAD_WORDS + quoted.count;
    if (most_words > CAPTION_MAX_WORDS)
        return true;
    rewriting self = start_rewriting(result, most_words);
    if (!self.words)
        return false;
    copy_words(&self, sentence);
    caption_word *last = &self.words[self.count - 1];
    text_span open = whole(last->spelling);
    open.end -= open.end[-1] == '.';
    last->spelling = join(result, "", open, sentence.end > SHORT_SENTENCE ? "," : "");
    add_lead(&self, lead, quoted.words);
    memcpy(self.words + self.count, quoted.words, quoted.count * sizeof *quoted.words);
    enclose(result, self.words + self.count, quoted.count, "\".");
    self.count += quoted.count;
    copy_words(&self, (span){text, sentence.end, text->word_count});
    return !result_arena(result)->failed && result_replace_words(result, self.words, self.count);
}
