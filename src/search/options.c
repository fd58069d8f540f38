#include "search/options.h"

#include "text/bpe.h"
#include "text/pieces.h"
#include "text/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { LONGEST_TEXT = 1 << 16, WORDS_TO_FINISH = 10 };

#define REFUSE(error, ...) (error_set(error, CAPTION_BAD_OPTION, __VA_ARGS__), CAPTION_BAD_OPTION)

static caption_status out_of_memory(caption_error *error) {
    (void)OUT_OF_MEMORY(error);
    return CAPTION_NO_MEMORY;
}

caption_options default_options(const language *language, grid_shape grid) {
    return (caption_options){
        .language = language, .grid = grid, .effort = EFFORT_NORMAL, .beam = CAPTION_DEFAULT_BEAM};
}

int options_max_words(const caption_options *options) {
    if (options->given.is_whole_sentence)
        return options->given.word_count;
    if (options->max_words > 0)
        return options->max_words;
    int required = options_fixed_words(options);
    int room = required > 0 ? MIN(required + WORDS_TO_FINISH, CAPTION_MAX_WORDS) : 0;
    return MAX(options->language->max_words, room);
}

int options_fixed_words(const caption_options *options) {
    return MAX(options->given.word_count, options->min_words);
}

int options_min_words(const caption_options *options) {
    int wanted = options->min_words > 0 ? options->min_words : options->language->min_words;
    return MIN(wanted, options_max_words(options));
}

void caption_options_free(caption_options *options) {
    if (options)
        arena_free(&options->arena);
    free(options);
}

static caption_status settle_beam(caption_options *options, int asked_beam, int top,
                                  caption_error *error) {
    if (options->is_for_language_model && MAX(asked_beam, top) > 1)
        return REFUSE(error,
                      "a language model writes one text, with no beam; dinov2-transformer has one");
    if (asked_beam > 0 && top > asked_beam)
        return REFUSE(error, "top cannot be more than beam");
    options->asked_beam = asked_beam;
    options->top = top;
    options->beam = asked_beam > 0 ? asked_beam : MAX(CAPTION_DEFAULT_BEAM, top);
    return CAPTION_OK;
}

caption_status caption_options_set_beam(caption_options *options, int beam, caption_error *error) {
    if (beam < 1 || beam > CAPTION_MAX_BEAM)
        return REFUSE(error, "the beam must be from 1 to %d", CAPTION_MAX_BEAM);
    return settle_beam(options, beam, options->top, error);
}

caption_status options_set_top(caption_options *options, int top, caption_error *error) {
    return settle_beam(options, options->asked_beam, top, error);
}

bool options_choose_beam(const caption_options *options) {
    return options->asked_beam > 0 || options->top > 1;
}

static caption_status check_room(const given_words *given, int max_words, caption_error *error) {
    if (max_words > 0 && given->word_count > max_words)
        return REFUSE(error, "the %d words given exceed the limit of %d", given->word_count,
                      max_words);
    return CAPTION_OK;
}

caption_status caption_options_set_length(caption_options *options, int min_words, int max_words,
                                          caption_error *error) {
    if (MIN(min_words, max_words) < 0 || MAX(min_words, max_words) > CAPTION_MAX_WORDS)
        return REFUSE(error, "a length must be from 1 to %d words", CAPTION_MAX_WORDS);
    if (max_words > 0 && min_words > max_words)
        return REFUSE(error, "the shortest length is above the longest");
    if (check_room(&options->given, max_words, error) != CAPTION_OK)
        return CAPTION_BAD_OPTION;
    options->min_words = min_words;
    options->max_words = max_words;
    return CAPTION_OK;
}

/* Checks a user's text, composes its accents as the vocabulary's are, and makes room for its words.
 */
static caption_status prepare_text(caption_options *options, const char **text, char **words,
                                   caption_error *error) {
    if (strlen(*text) > LONGEST_TEXT)
        return REFUSE(error, "the text is over the limit of %d bytes", LONGEST_TEXT);
    if (!is_utf8(*text))
        return REFUSE(error, "the text is not UTF-8");
    char *composed = (char *)utf8proc_NFC((const uint8_t *)*text);
    if (!composed)
        return out_of_memory(error);
    size_t size = strlen(composed) + 1;
    char *copy = arena_alloc(&options->arena, size, 3);
    if (copy) {
        *text = memcpy(copy, composed, size);
        *words = copy + size;
    }
    free(composed);
    return copy ? CAPTION_OK : out_of_memory(error);
}

caption_status options_keep_text(caption_options *options, const char **text,
                                 caption_error *error) {
    char *unused = NULL;
    return prepare_text(options, text, &unused, error);
}

static caption_status check_for_language_model(const char *text, caption_error *error) {
    if (strlen(text) >= LONGEST_BPE_TEXT)
        return REFUSE(error, "the text is over the limit of %d bytes", LONGEST_BPE_TEXT - 1);
    return CAPTION_OK;
}

static caption_status give_words(caption_options *options, const char *text, bool is_whole_sentence,
                                 caption_error *error) {
    char *word = NULL;
    caption_status status = prepare_text(options, &text, &word, error);
    if (status != CAPTION_OK)
        return status;
    if (options->is_for_language_model && check_for_language_model(text, error) != CAPTION_OK)
        return CAPTION_BAD_OPTION;
    given_words given = {.text = text, .is_whole_sentence = is_whole_sentence};
    for (; (text = next_word(text, word)); word += strlen(word) + 1) {
        given.word_count++;
        if (given.word_count > CAPTION_MAX_WORDS)
            return REFUSE(error, "the text is over the limit of %d words", CAPTION_MAX_WORDS);
        if (options->is_for_language_model)
            continue;
        int room = MOST_TOKENS - given.count;
        int count = split_word(options->language, word, given.tokens + given.count, room);
        if (count == 0)
            return out_of_memory(error);
        if (count > room)
            return REFUSE(error, "the text is over the limit of %d word pieces", MOST_TOKENS);
        given.words[given.count] = word;
        given.count += count;
    }
    if (is_whole_sentence && given.word_count == 0)
        return REFUSE(error, "the sentence has no words");
    if (check_room(&given, options->max_words, error) != CAPTION_OK)
        return CAPTION_BAD_OPTION;
    options->given = given;
    return CAPTION_OK;
}

caption_status caption_options_set_prompt(caption_options *options, const char *text,
                                          caption_error *error) {
    return give_words(options, text, false, error);
}

caption_status caption_options_set_explain(caption_options *options, const char *text,
                                           caption_error *error) {
    return give_words(options, text, true, error);
}

const char *caption_options_unknown_word(const caption_options *options, int index) {
    for (int i = 0; i < options->given.count; i++)
        if (options->given.tokens[i] == options->language->unknown && index-- == 0)
            return options->given.words[i];
    return NULL;
}

caption_status caption_options_ban(caption_options *options, const char *words,
                                   caption_error *error) {
    char *word = NULL;
    caption_status status = prepare_text(options, &words, &word, error);
    if (status != CAPTION_OK)
        return status;
    if (!options->banned)
        options->banned = arena_alloc(&options->arena, options->language->size, sizeof(bool));
    if (!options->banned)
        return out_of_memory(error);
    for (; (words = next_word(words, word)); word += strlen(word) + 1) {
        if (!options->is_for_language_model)
            options->banned[language_find(options->language, word)] = true;
        banned_word *ban = arena_alloc(&options->arena, 1, sizeof *ban);
        if (!ban)
            return out_of_memory(error);
        *ban = (banned_word){word, options->banned_words};
        options->banned_words = ban;
    }
    return CAPTION_OK;
}

/* How much of cell `index` of `count` lies in the range. */
static double overlap(int index, int count, double start, double length) {
    return fmax(0, fmin(index + 1, (start + length) * count) - fmax(index, start * count));
}

caption_status caption_options_set_region(caption_options *options, float x, float y, float width,
                                          float height, caption_error *error) {
    const float rounding = 0.0001f;
    if (!(x >= 0 && y >= 0 && width > rounding && height > rounding && x + width <= 1 + rounding &&
          y + height <= 1 + rounding))
        return REFUSE(error, "a region is x,y,width,height inside the photo, each from 0 to 1");
    if (x == 0 && y == 0 && width >= 1 && height >= 1) {
        options->cell_bias = NULL; /* the whole photo keeps its summary */
        return CAPTION_OK;
    }
    grid_shape grid = options->grid;
    float *bias = arena_alloc(&options->arena, (size_t)grid.rows * grid.columns, sizeof *bias);
    if (!bias)
        return out_of_memory(error);
    options->cell_bias = bias;
    memcpy(options->region, (float[]){x, y, width, height}, sizeof options->region);
    for (int row = 0; row < grid.rows; row++)
        for (int column = 0; column < grid.columns; column++)
            *bias++ = (float)log(overlap(row, grid.rows, y, height) *
                                 overlap(column, grid.columns, x, width));
    return CAPTION_OK;
}

caption_status require_language_model(const caption_options *options, const char *what,
                                      caption_error *error) {
    if (options->is_for_language_model || options->may_hand_on)
        return CAPTION_OK;
    return REFUSE(error, "this model cannot %s; smolvlm-256m can (caption --pull smolvlm-256m)",
                  what);
}

caption_status caption_options_set_style(caption_options *options, caption_style style,
                                         caption_error *error) {
    if (style != CAPTION_STYLE_SHORT && style != CAPTION_STYLE_LONG)
        return REFUSE(error, "there is no such style");
    if (style == CAPTION_STYLE_LONG && require_language_model(options, "write a paragraph", error))
        return CAPTION_BAD_OPTION;
    options->style = style;
    return CAPTION_OK;
}

caption_status caption_options_set_question(caption_options *options, const char *text,
                                            caption_error *error) {
    if (require_language_model(options, "answer questions", error))
        return CAPTION_BAD_OPTION;
    caption_status status = options_keep_text(options, &text, error);
    if (status != CAPTION_OK)
        return status;
    if (!text[strspn(text, " \t\r\n")])
        return REFUSE(error, "the question is empty");
    options->question = text;
    return CAPTION_OK;
}

caption_status caption_options_set_tiles(caption_options *options, int count,
                                         caption_error *error) {
    if (count < 1 || count > CAPTION_MAX_TILES)
        return REFUSE(error, "the tiles along a side must be from 1 to %d", CAPTION_MAX_TILES);
    if (count > 1 && require_language_model(options, "look at tiles", error))
        return CAPTION_BAD_OPTION;
    options->tiles = count;
    return CAPTION_OK;
}

void caption_options_set_listener(caption_options *options, caption_text_listener *listener,
                                  void *data) {
    options->listener = listener;
    options->listener_data = data;
}

void caption_options_keep_grid(caption_options *options, bool keeps) {
    options->keeps_grid = keeps;
}

void caption_options_skip_match(caption_options *options, bool skips) {
    options->skips_match = skips;
}

int caption_options_input_side(const caption_options *options) {
    if (options->reads)
        return 0;
    if (options->may_hand_on && !options_need_prose(options))
        return options->quick_side;
    return options->input_side * MAX(options->tiles, 1);
}

bool options_need_prose(const caption_options *options) {
    const talk *talk = &options->talk;
    if (talk->context || talk->turn_count || talk->stop_count || talk->max_tokens)
        return true;
    return options->question || options->style == CAPTION_STYLE_LONG || options->tiles > 1;
}

caption_status options_copy(caption_options *options, const caption_options *from,
                            caption_error *error) {
    const given_words *given = &from->given;
    caption_status status = CAPTION_OK;
    if (given->text)
        status = give_words(options, given->text, given->is_whole_sentence, error);
    for (const banned_word *ban = from->banned_words; ban && status == CAPTION_OK; ban = ban->next)
        status = caption_options_ban(options, ban->text, error);
    if (from->question && status == CAPTION_OK)
        status = caption_options_set_question(options, from->question, error);
    if (status == CAPTION_OK)
        status = caption_options_set_style(options, from->style, error);
    options->talk = from->talk;
    options->tiles = from->tiles;
    caption_options_set_listener(options, from->listener, from->listener_data);
    options->beam = from->beam;
    options->min_words = from->min_words;
    options->max_words = from->max_words;
    const float *edges = from->region;
    if (from->cell_bias && status == CAPTION_OK)
        status = caption_options_set_region(options, edges[0], edges[1], edges[2], edges[3], error);
    return status;
}
