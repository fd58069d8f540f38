#include "generate/quotation.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { MOST_QUOTED_WORDS = 10 };

static bool has_quotes(const char *text) {
    return strchr(text, '"') || strstr(text, "“") || strstr(text, "”") || strstr(text, " '");
}

bool quotation_begin(quotation *self, draft *draft) {
    const quotation_spec *spec = &draft->chat->quotation;
    if (self->start || spec->count == 0 || draft->token_count <= draft->given_tokens ||
        draft->word_count == 0 || draft->token_count + spec->count >= draft->most_tokens)
        return false;
    const draft_token *last = &draft->tokens[draft->token_count - 1];
    const draft_word *word = &draft->words[draft->word_count - 1];
    bool ends_plainly = word->core_start < word->core_end && word->core_end == last->start &&
                        strcmp(draft->text + last->start, ".") == 0;
    if (!ends_plainly || has_quotes(draft->text) || strstr(draft->text, " the text "))
        return false;
    *self = (quotation){draft->token_count - 1, draft->word_count, *last};
    draft_rewind(draft, self->start);
    return true;
}

static int first_quoted_token(const quotation *self, const draft *draft) {
    return self->start + draft->chat->quotation.count;
}

/* It is the word that holds the lead's last byte, the opening mark. */
static int first_quoted_word(const quotation *self, const draft *draft) {
    int word = self->sentence_words - 1;
    int lead_end = draft->tokens[first_quoted_token(self, draft) - 1].end;
    while (word + 1 < draft->word_count && draft->words[word].end < lead_end)
        word++;
    return word;
}

static bool is_closed(const quotation *self, const draft *draft) {
    int first = first_quoted_token(self, draft);
    return draft->token_count > first && strchr(draft->text + draft->tokens[first].start, '"');
}

bool quotation_is_over(const quotation *self, const draft *draft) {
    const quotation_spec *spec = &draft->chat->quotation;
    int last = draft->token_count - 1;
    if (last <= self->start) /* the lead's first token has no probability of its own */
        return false;
    float probability = (float)exp((double)draft->tokens[last].log_probability);
    if (last < first_quoted_token(self, draft))
        return probability < spec->least_in_lead;
    return is_closed(self, draft) || probability < spec->least_quoted ||
           draft->word_count - first_quoted_word(self, draft) > MOST_QUOTED_WORDS;
}

static bool is_news(const quotation *self, const draft *draft, int index) {
    const draft_word *word = &draft->words[index];
    int length = word->core_end - word->core_start;
    for (const draft_word *said = draft->words; said < draft->words + self->sentence_words; said++)
        if (said->core_end - said->core_start == length &&
            !strncasecmp(draft->text + said->core_start, draft->text + word->core_start, length))
            return false;
    return length > 1 && !draft_word_is_among(draft, index, draft->chat->function_words);
}

static bool is_worth_keeping(const quotation *self, const draft *draft) {
    if (!is_closed(self, draft) || draft->word_count > draft->max_words)
        return false;
    const char *end = draft->text + draft->tokens[draft->token_count - 1].start;
    if (strcmp(end, "\"") != 0 && strcmp(end, "\".") != 0)
        return false;
    for (int word = first_quoted_word(self, draft); word < draft->word_count; word++)
        if (is_news(self, draft, word))
            return true;
    return false;
}

void quotation_settle(const quotation *self, draft *draft) {
    if (is_worth_keeping(self, draft))
        return;
    draft_rewind(draft, self->start);
    *draft_add(draft, self->full_stop.id, 0) = self->full_stop;
}
