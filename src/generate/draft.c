#include "generate/draft.h"

#include "search/result.h"
#include "text/words.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { TOKENS_A_WORD = 3, SPARE_TOKENS = 48, WORDS_TO_FINISH = 20, SPARE_BYTES = 16 };

style_kind style_for(const caption_options *options) {
    if (options->question)
        return STYLE_ANSWER;
    return options->style == CAPTION_STYLE_LONG ? STYLE_LONG : STYLE_SHORT;
}

draft draft_new(const chat_spec *chat, const caption_options *options, int given_tokens,
                arena *arena) {
    draft draft = {chat, options, style_for(options), .min_words = MAX(options->min_words, 1),
                   .given_tokens = given_tokens};
    draft.lead = given_tokens ? "" : chat->styles[draft.style].lead;
    int required = MAX(options->min_words, options->given.word_count);
    draft.max_words = MAX(chat->styles[draft.style].max_words, required + WORDS_TO_FINISH);
    int asked_tokens = MIN(options->talk.max_tokens, chat->llama->most_positions);
    if (options->talk.schema && !asked_tokens)
        asked_tokens = chat->llama->most_positions;
    if (asked_tokens && draft.style == STYLE_ANSWER) /* then only that limit holds */
        draft.max_words = 2 * asked_tokens;
    if (options->max_words > 0)
        draft.max_words = options->max_words;
    draft.most_tokens = given_tokens + TOKENS_A_WORD * draft.max_words + SPARE_TOKENS;
    if (chat->plain_tokens)
        draft.most_tokens = given_tokens + chat->plain_tokens;
    if (asked_tokens)
        draft.most_tokens = MIN(draft.most_tokens, given_tokens + asked_tokens);
    if (options->given.is_whole_sentence)
        draft.most_tokens = given_tokens;
    size_t bytes = (size_t)draft.most_tokens * LONGEST_TOKEN + SPARE_BYTES;
    draft.tokens = arena_alloc(arena, draft.most_tokens, sizeof *draft.tokens);
    draft.words = arena_alloc(arena, bytes / 2, sizeof *draft.words);
    draft.text = arena_alloc(arena, bytes, 1);
    draft.spelt = arena_alloc(arena, bytes, 1);
    return draft;
}

static void find_core(const char *text, draft_word *word) {
    word->core_start = word->core_end = word->start;
    for (int at = word->start, length; at < word->end; at += length) {
        length = character_length(text + at);
        if (!is_letter_or_digit(text + at))
            continue;
        if (word->core_end == word->core_start)
            word->core_start = at;
        word->core_end = at + length;
    }
}

draft_token *draft_add(draft *self, int token, float log_probability) {
    token_text text = bpe_text(&self->chat->tokenizer, token);
    int start = self->length;
    for (int i = 0; i < text.length; i++) {
        int at = self->length++;
        self->text[at] = text.bytes[i];
        if ((uint8_t)text.bytes[i] <= ' ')
            continue;
        if (at == 0 || (uint8_t)self->text[at - 1] <= ' ')
            self->words[self->word_count++].start = at;
        draft_word *word = &self->words[self->word_count - 1];
        if (*self->lead && at == self->words[0].start)
            self->text[at] = (char)toupper((uint8_t)text.bytes[i]);
        word->end = at + 1;
        find_core(self->text, word);
    }
    draft_token *added = &self->tokens[self->token_count++];
    *added = (draft_token){token, start, self->length, .log_probability = log_probability};
    if (self->token_count == self->given_tokens)
        self->given_words = self->word_count;
    return added;
}

void draft_rewind(draft *self, int count) {
    memset(self->text, 0, self->length);
    self->token_count = self->word_count = self->length = 0;
    for (int i = 0; i < count; i++) {
        draft_token kept = self->tokens[i];
        *draft_add(self, kept.id, kept.log_probability) = kept;
    }
}

bool draft_word_is_among(const draft *self, int index, const char *list) {
    const draft_word *word = &self->words[index];
    return is_listed_word(self->text + word->core_start, word->core_end - word->core_start, list);
}

/* Where the first stop text starts, or else the text's length. With `may_grow`, one that the text
 * has only begun counts too. The space before the first word is no part of the text. */
static int find_stop(const draft *self, bool may_grow) {
    const talk *talk = &self->options->talk;
    for (int at = self->text[0] == ' '; talk->stop_count > 0 && at < self->length; at++) {
        for (int i = 0; i < talk->stop_count; i++) {
            size_t length = strlen(talk->stops[i]);
            if (may_grow)
                length = MIN(length, (size_t)(self->length - at));
            if (strncmp(self->text + at, talk->stops[i], length) == 0)
                return at;
        }
    }
    return self->length;
}

bool draft_has_stop(const draft *self) {
    return find_stop(self, false) < self->length;
}

static void cut_at_stop(draft *self) {
    int end = find_stop(self, false);
    if (end == self->length)
        return;
    self->end = ENDS_AT_STOP;
    memset(self->text + end, 0, self->length - end);
    self->length = end;
    while (self->word_count > 0 && self->words[self->word_count - 1].start >= end)
        self->word_count--;
    if (self->word_count == 0)
        return;
    draft_word *last = &self->words[self->word_count - 1];
    last->end = MIN(last->end, end);
    find_core(self->text, last);
}

/* How many words are left once those that cannot end a sentence are gone. */
static int without_dangling(const draft *self, int count) {
    if (self->chat->plain_tokens)
        return count;
    for (; count > MAX(self->given_words, 1); count--) {
        const draft_word *word = &self->words[count - 1];
        bool is_mark = word->core_end == word->core_start;
        if (!is_mark && !draft_word_is_among(self, count - 1, self->chat->dangling))
            break;
    }
    return count;
}

/* The first `count` words with single spaces, less any bytes that are no UTF-8. */
static char *spell(const draft *self, int count) {
    char *end = self->spelt;
    *end = '\0';
    if (self->options->talk.schema && count > 0) { /* the spaces in JSON's strings count */
        int start = self->words[0].start;
        return copy_valid(self->text + start, self->words[count - 1].end - start, end);
    }
    for (int i = 0; i < count; i++) {
        const draft_word *word = &self->words[i];
        if (i > 0)
            *end++ = ' ';
        end = copy_valid(self->text + word->start, word->end - word->start, end);
    }
    if (self->style != STYLE_ANSWER)
        self->spelt[0] = (char)toupper((uint8_t)self->spelt[0]);
    return end;
}

static bool tell_listener(draft *self) {
    size_t heard = self->spelt_length;
    self->spelt_length = MAX(heard, strlen(self->spelt));
    const caption_options *options = self->options;
    if (!options->listener || heard == self->spelt_length)
        return true;
    return options->listener(self->spelt + heard, options->listener_data);
}

bool draft_announce(draft *self) {
    /* The last word may grow, and the last that could end the text may yet get a full stop. */
    int count = self->word_count - 1, safe_end = find_stop(self, true);
    while (count > 0 && self->words[count - 1].end > safe_end)
        count--;
    if (count > 0)
        spell(self, without_dangling(self, count) - 1);
    return tell_listener(self);
}

/* Gives the last word a full stop, unless it has a mark that ends a sentence. */
static void close_sentence(draft *self) {
    draft_word *last = &self->words[self->word_count - 1];
    char *text = self->text;
    while (last->end > MAX(last->core_end, last->start + 1) && strchr(",;:-", text[last->end - 1]))
        last->end--;
    text[last->end] = '\0';
    if (!strpbrk(text + last->core_end, ".!?"))
        text[last->end++] = '.';
    size_t quotes = 0;
    for (int at = 0; at < last->end; at++)
        quotes += text[at] == '"';
    if (quotes % 2 && !self->options->given.is_whole_sentence)
        text[last->end++] = '"';
    text[last->end] = '\0';
    self->length = last->end;
}

/* With no picture, a map has one cell. */
static grid_shape map_shape(const picture_views *picture) {
    return picture ? picture->grid->shape : (grid_shape){1, 1, 0};
}

/* A map of a part of the photo goes where that part is. */
static void place_map(const picture_views *picture, const float *own, float *map) {
    if (!picture) {
        *map = 1;
        return;
    }
    int rows = picture->grid->shape.rows, columns = picture->grid->shape.columns;
    const float *crop = picture->crop;
    if (crop[2] == 0) {
        memcpy(map, own, sizeof *map * rows * columns);
        return;
    }
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            int y = (int)(crop[1] * (float)rows + crop[3] * ((float)row + 0.5f));
            int x = (int)(crop[0] * (float)columns + crop[2] * ((float)column + 0.5f));
            map[MIN(y, rows - 1) * columns + MIN(x, columns - 1)] += *own++;
        }
}

/* They are the tokens that would have begun a word where this one did. */
static void add_runners_up(const draft *self, const draft_token *first, caption_word *word,
                           arena *arena) {
    bool follows_space = self->text[first->start] == ' ';
    for (int i = 0; i < first->likely.count; i++) {
        int id = first->likely.tokens[i];
        token_text other = bpe_text(&self->chat->tokenizer, id);
        if (id == first->id || other.length == 0 || (other.bytes[0] == ' ') != follows_space)
            continue;
        char bytes[LONGEST_TOKEN + 1] = {0}, text[2 * LONGEST_TOKEN + 1];
        memcpy(bytes, other.bytes, other.length);
        draft_word own = {.end = other.length};
        find_core(bytes, &own);
        copy_lower_case(bytes + own.core_start, own.core_end - own.core_start, text);
        if (*text)
            offer_runner_up(word, text, first->likely.log_probabilities[i], self->options, arena);
    }
}

/* Its probability is that of the tokens of its core, and its map that of the last of them. */
static caption_word make_word(const draft *self, int index, const picture_views *picture,
                              arena *arena) {
    draft_word own = self->words[index];
    bool is_mark = own.core_end == own.core_start;
    int start = is_mark ? own.start : own.core_start, end = is_mark ? own.end : own.core_end;
    char *spelling = arena_alloc(arena, own.end - own.start + 1, 1);
    char *text = arena_alloc(arena, end - start + 1, 2);
    float *map = new_rows(arena, 1, cell_count(map_shape(picture)));
    if (arena->failed)
        return (caption_word){0};
    copy_valid(self->text + own.start, own.end - own.start, spelling);
    copy_lower_case(self->text + start, end - start, text);
    double log_probability = 0;
    const float *last_map = self->tokens[0].map;
    const draft_token *first = NULL;
    for (const draft_token *token = self->tokens; token < self->tokens + self->token_count; token++)
        if (token->end > start && token->start < end) {
            log_probability += token->log_probability;
            last_map = token->map;
            first = first ? first : token;
        }
    place_map(picture, last_map, map);
    bool is_keyword = !is_mark && !draft_word_is_among(self, index, self->chat->function_words);
    caption_word word = {text, (float)exp(log_probability), .attention = map,
                         .is_keyword = is_keyword, .spelling = spelling};
    if (first)
        add_runners_up(self, first, &word, arena);
    return word;
}

bool draft_finish(draft *self, const picture_views *picture, caption_result *result,
                  caption_error *error) {
    cut_at_stop(self);
    const talk *talk = &self->options->talk;
    bool is_cut_by_caller =
        self->end == ENDS_AT_STOP || (talk->max_tokens && self->end == ENDS_AT_LIMIT);
    if (self->word_count == 0 && (!is_cut_by_caller || self->token_count == 0))
        return BAD_INPUT(error, "the model wrote nothing");
    if (self->style != STYLE_ANSWER && !self->chat->plain_tokens && !is_cut_by_caller) {
        const draft_word *last = &self->words[self->word_count - 1];
        if (!strpbrk(self->text + last->core_end, ".!?"))
            self->word_count = without_dangling(self, self->word_count);
        close_sentence(self);
        cut_at_stop(self);
    }
    if (self->word_count == 0) /* a sentence always has a word, if only an empty one */
        self->words[self->word_count++] = (draft_word){0};
    spell(self, self->word_count);
    tell_listener(self);
    arena *arena = result_arena(result);
    caption_word *words = arena_alloc(arena, self->word_count, sizeof *words);
    for (int i = 0; !arena->failed && i < self->word_count; i++)
        words[i] = make_word(self, i, picture, arena);
    if (arena->failed ||
        !result_add_words(result, self->spelt, words, self->word_count, map_shape(picture)))
        return OUT_OF_MEMORY(error);
    return true;
}
