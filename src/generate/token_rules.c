#include "generate/token_rules.h"

#include "base/strings.h"
#include "text/words.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_PERIOD = 16,
    MOST_MARKS = 16,
    LEAST_PARAGRAPH = 40,
    MOST_HYPHENS = 3,
    LEAST_TELLING_BYTES = 5
};

static const char ABBREVIATIONS[] = " mr mrs ms dr prof st mt ft jr sr vs no inc ltd co approx ";

static bool holds(token_text text, const char *characters) {
    for (int i = 0; i < text.length; i++)
        if (text.bytes[i] && strchr(characters, text.bytes[i]))
            return true;
    return false;
}

static bool has_letter(token_text text) {
    for (int i = 0; i < text.length; i++)
        if (isalpha((uint8_t)text.bytes[i]) || (uint8_t)text.bytes[i] > 127)
            return true;
    return false;
}

static bool has_control_character(token_text text) {
    for (int i = 0; i < text.length; i++)
        if (iscntrl((uint8_t)text.bytes[i]) && text.bytes[i] != '\n')
            return true;
    return false;
}

/* The tokens so far, and then the one that is judged. */
static int token_at(const draft *self, int index, int token) {
    return index < self->token_count ? self->tokens[index].id : token;
}

/* Whether the last `length` tokens also end `distance` earlier, and hold a letter. */
static bool repeats(const draft *self, int token, int length, int distance) {
    bool is_wordy = false;
    for (int i = self->token_count; i > self->token_count - length; i--) {
        if (i < distance || token_at(self, i, token) != token_at(self, i - distance, token))
            return false;
        is_wordy |= has_letter(bpe_text(&self->chat->tokenizer, token_at(self, i, token)));
    }
    return is_wordy;
}

/* A loop is a phrase twice running, a longer one again anywhere, or numbers and marks without end.
 * A word that has begun is left to finish. */
static bool would_loop(const draft *self, int token, token_text text) {
    int marks = 0;
    while (marks <= self->token_count &&
           !has_letter(
               bpe_text(&self->chat->tokenizer, token_at(self, self->token_count - marks, token))))
        marks++;
    int most_marks = self->style == STYLE_SHORT ? MOST_MARKS : 4 * MOST_MARKS;
    if (marks > most_marks)
        return true;
    if (text.bytes[0] != ' ')
        return repeats(self, token, LONGEST_PERIOD / 2, 1) ||
               repeats(self, token, LONGEST_PERIOD, 2);
    int phrase = self->chat->styles[self->style].phrase_tokens;
    for (int distance = 1; distance <= self->token_count; distance++)
        if (repeats(self, token, MIN(distance, phrase), distance))
            return true;
    return false;
}

/* Loops that vary as they go: "red-orange-yellow-orange", or "lightly toasted, lightly browned,
 * lightly" in one sentence. */
static bool would_ramble(const draft *self, int token, token_text text) {
    if (text.bytes[0] != ' ') {
        int hyphens = 0;
        for (int at = self->length - 1; at > 0 && self->text[at] != ' '; at--)
            hyphens += self->text[at] == '-' && isalpha((uint8_t)self->text[at - 1]);
        return hyphens >= MOST_HYPHENS && holds(text, "-");
    }
    if (self->style != STYLE_SHORT || text.length < LEAST_TELLING_BYTES ||
        is_listed_word(text.bytes + 1, text.length - 1, self->chat->function_words))
        return false;
    int uses = 0;
    for (int i = 0; i < self->token_count; i++)
        uses += self->tokens[i].id == token;
    return uses >= 2;
}

/* Whether the token completes a banned word, in any case. */
static bool spells_banned(const draft *self, token_text text) {
    if (!self->options->banned_words)
        return false;
    enum { CONTEXT = 2 * LONGEST_WORD };
    char recent[CONTEXT + LONGEST_TOKEN + 1], lower[2 * sizeof recent];
    int kept = MIN(self->length, CONTEXT);
    memcpy(recent, self->text + self->length - kept, kept);
    memcpy(recent + kept, text.bytes, text.length);
    recent[kept + text.length] = '\0';
    size_t length = copy_lower_case(recent, kept + text.length, lower) - lower;
    for (const banned_word *ban = self->options->banned_words; ban; ban = ban->next) {
        size_t own = strlen(ban->text);
        if (own <= length && strcmp(lower + length - own, ban->text) == 0 &&
            (own == length || !isalnum((uint8_t)lower[length - own - 1])))
            return true;
    }
    return false;
}

static bool is_at_sentence_end(const draft *self) {
    if (self->word_count == 0)
        return false;
    size_t quotes = 0;
    for (int at = 0; at < self->length; at++)
        quotes += self->text[at] == '"';
    const draft_word *word = &self->words[self->word_count - 1];
    const char *core = self->text + word->core_start, *after = self->text + word->core_end;
    if (quotes % 2 || !strpbrk(after, ".!?"))
        return false;
    bool is_initial =
        after > core && isupper((uint8_t)after[-1]) && (after - core == 1 || after[-2] == '.');
    return *after != '.' ||
           !(is_initial || draft_word_is_among(self, self->word_count - 1, ABBREVIATIONS));
}

static verdict judge_end(const draft *self) {
    if (self->word_count < self->min_words)
        return TOKEN_FORBIDDEN;
    if (self->style == STYLE_ANSWER || is_at_sentence_end(self))
        return TOKEN_ENDS;
    bool dangles = draft_word_is_among(self, self->word_count - 1, self->chat->dangling);
    return dangles ? TOKEN_FORBIDDEN : TOKEN_ENDS;
}

static bool has_said_enough(const draft *self, token_text text) {
    if (self->word_count < self->min_words || !is_at_sentence_end(self))
        return false;
    if (self->style == STYLE_SHORT)
        return self->token_count > self->given_tokens;
    return self->style == STYLE_LONG && holds(text, "\n") && self->word_count >= LEAST_PARAGRAPH;
}

/* A long text stops at a sentence's end well before its limit, so as not to lose half of one. */
static bool is_at_limit(const draft *self) {
    if (self->word_count >= self->max_words)
        return true;
    if (self->style == STYLE_SHORT || self->word_count < self->min_words)
        return false;
    return 3 * self->word_count >= 2 * self->max_words && is_at_sentence_end(self);
}

/* A description is plain prose, with no preamble, headings or lists. */
static verdict judge_prose(const draft *self, token_text text) {
    if (holds(text, "\n") && !(self->style == STYLE_LONG && is_at_sentence_end(self)))
        return text.bytes[0] == '\n' ? judge_end(self) : TOKEN_FORBIDDEN;
    if (holds(text, "*#") || holds_text(text.bytes, text.length, ".\"."))
        return TOKEN_FORBIDDEN;
    if (text.bytes[0] == '.' && is_at_sentence_end(self)) /* as after a quotation's own stop */
        return self->style == STYLE_SHORT ? judge_end(self) : TOKEN_FORBIDDEN;
    if (self->style == STYLE_SHORT && self->word_count < self->min_words && holds(text, ".!?"))
        return TOKEN_FORBIDDEN;
    bool starts_line = self->length == 0 || self->text[self->length - 1] == '\n';
    if (!starts_line || holds(text, "\n"))
        return TOKEN_ALLOWED;
    int space = text.bytes[0] == ' ';
    if (self->length == 0 && *self->lead) /* it goes on from that, and gets its capital from us */
        return space && text.length > 1 && isalpha((uint8_t)text.bytes[1]) ? TOKEN_ALLOWED
                                                                           : TOKEN_FORBIDDEN;
    if (text.length == space || !isupper((uint8_t)text.bytes[space]))
        return TOKEN_FORBIDDEN;
    bool is_preamble =
        is_listed_word(text.bytes + space, text.length - space, self->chat->preambles);
    return self->length == 0 && is_preamble ? TOKEN_FORBIDDEN : TOKEN_ALLOWED;
}

verdict judge_token(const draft *self, int token) {
    bool is_end = token == self->chat->end_token;
    if (self->chat->plain_tokens)
        return is_end ? TOKEN_ENDS : TOKEN_ALLOWED;
    if (is_end)
        return judge_end(self);
    token_text text = bpe_text(&self->chat->tokenizer, token);
    if (text.length == 0 || has_control_character(text))
        return TOKEN_FORBIDDEN;
    bool starts_word = (uint8_t)text.bytes[0] <= ' ';
    if (starts_word && has_said_enough(self, text))
        return TOKEN_ENDS;
    if (starts_word && is_at_limit(self))
        return TOKEN_OVERRUNS;
    if (self->token_count == self->given_tokens && self->given_tokens > 0 && !starts_word &&
        has_letter(text))
        return TOKEN_FORBIDDEN; /* a given word stays as it is */
    if (would_loop(self, token, text) || spells_banned(self, text))
        return TOKEN_FORBIDDEN;
    if (self->style == STYLE_ANSWER)
        return TOKEN_ALLOWED;
    return would_ramble(self, token, text) ? TOKEN_FORBIDDEN : judge_prose(self, text);
}

bool repeats_phrase_after(const draft *self, int start) {
    int phrase = self->chat->styles[self->style].phrase_tokens;
    if (self->token_count < phrase || self->tokens[self->token_count - phrase].start <= start)
        return false;
    draft before = *self;
    before.token_count--;
    for (int distance = 1; distance <= before.token_count; distance++)
        if (repeats(&before, self->tokens[before.token_count].id, phrase, distance))
            return true;
    return false;
}
