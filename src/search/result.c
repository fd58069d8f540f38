#include "search/result.h"

#include "base/strings.h"
#include "search/names.h"
#include "search/rules.h"
#include "text/words.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    caption_sentence public; /* first, so that a caller's pointer is also ours */
    caption_word *words;
} sentence;

struct caption_result {
    int count;
    sentence sentences[CAPTION_MAX_BEAM];
    const char *source_words[CAPTION_MAX_WORDS + 1];
    caption_tag tags[MOST_TAGS];
    const char *doubt, *model, *warning;
    float match;
    const reading *reading;
    caption_ending ending;
    float *vector;
    caption_grid *grid;
    arena arena;
};

caption_result *result_new(void) {
    caption_result *result = calloc(1, sizeof *result);
    if (result)
        result->match = -1;
    return result;
}

static void find_focus(caption_word *word, grid_shape grid) {
    int peak = 0;
    for (int cell = 1; cell < grid.rows * grid.columns; cell++)
        if (word->attention[cell] > word->attention[peak])
            peak = cell;
    div_t at = div(peak, grid.columns);
    word->focus_x = ((float)at.rem + 0.5f) / (float)grid.columns;
    word->focus_y = ((float)at.quot + 0.5f) / (float)grid.rows;
}

static const char *text_at(const caption_options *options, const token_path *path, int at) {
    if (at < options->given.count)
        return options->given.words[at] ? options->given.words[at] : "";
    const char *article = NULL;
    if (at + 1 < path->length)
        article = article_before(options->language, path->tokens[at], path->tokens[at + 1]);
    return article ? article : options->language->words[path->tokens[at]];
}

/* In a translation, a map has a column for each of the source's words, not for its pieces. */
static grid_shape map_shape(const caption_options *options) {
    return options->source ? (grid_shape){1, options->source->word_count, 0} : options->grid;
}

static void add_map(const caption_options *options, const float *own, int count, float *map) {
    const given_words *source = options->source;
    int cells = source ? source->count : cell_count(options->grid);
    for (int cell = 0, target = -1; cell < cells; cell++) {
        target += cell == 0 || !source || source->words[cell];
        map[target] += own[cell] / (float)count;
    }
}

static const char *keep_text(caption_result *result, const char *text) {
    char *copy = arena_alloc(&result->arena, strlen(text) + 1, 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

/* Merges the tokens from `first` to `end`: their texts are joined, their probabilities multiplied
 * and their maps averaged. Returns the word's log probability. */
static double merge_word(const caption_options *options, const token_path *path, int first, int end,
                         char *text, float *map, caption_word *word) {
    const language *language = options->language;
    *word = (caption_word){
        .text = text,
        .attention = map,
        .is_unknown = path->tokens[first] == language->unknown,
        .is_keyword = end - first > 1 || !(language->traits[path->tokens[first]] & FUNCTION_WORD),
    };
    double log_probability = 0;
    for (int at = first; at < end; at++) {
        text = put_text(text, text_at(options, path, at));
        log_probability += path->log_probabilities[at];
        add_map(options, path->maps[at], end - first, map);
    }
    word->probability = (float)exp(log_probability);
    find_focus(word, map_shape(options));
    return log_probability;
}

static void add_runners_up(caption_result *result, const caption_options *options,
                           const token_path *path, int at, caption_word *word) {
    const language *language = options->language;
    const likely_tokens *likely = path->likely[at];
    for (int i = 0; i < likely->count; i++) {
        int token = likely->tokens[i];
        bool is_word = !(language->traits[token] & (NOT_A_WORD | PIECE | JOINER | COMMA));
        if (is_word && token != language->end && token != path->tokens[at])
            offer_runner_up(word, language->words[token], likely->log_probabilities[i], options,
                            &result->arena);
    }
}

/* A name's words share its map. The first has its probability, since the rest then follow. */
static int split_name(const language *language, char *text, caption_word *words) {
    int count = 1;
    for (char *space = strchr(text, ' '); space; space = strchr(space, ' '), count++) {
        *space++ = '\0';
        words[count] = words[0];
        words[count].text = space;
        words[count].probability = 1;
        words[count].runner_up_count = 0;
    }
    for (int i = 0; count > 1 && i < count; i++)
        words[i].is_keyword =
            !(language->traits[language_find(language, words[i].text)] & FUNCTION_WORD);
    return count;
}

bool result_add(caption_result *result, const caption_options *options, const token_path *path) {
    grid_shape shape = map_shape(options);
    const given_words *source = result->count == 0 ? options->source : NULL;
    for (int i = 0, word = 0; source && i < source->count; i++)
        if (source->words[i])
            result->source_words[word++] = keep_text(result, source->words[i]);
    size_t text_bytes = 8, cells = cell_count(shape);
    size_t most_words = 0;
    for (int i = 0; i < path->length; i++) {
        text_bytes += strlen(text_at(options, path, i)) + 1;
        most_words += words_in_token(options->language, path->tokens[i]);
    }
    caption_word *words = arena_alloc(&result->arena, most_words, sizeof *words);
    float *maps = arena_alloc(&result->arena, path->length * cells, sizeof *maps);
    char *text = arena_alloc(&result->arena, text_bytes, 3);
    if (result->arena.failed)
        return false;

    char *word_text = text + text_bytes, *joined = word_text + text_bytes, *joined_end = joined;
    double log_sum = 0;
    int count = 0;
    for (int first = 0, end; first < path->length; first = end) {
        end = first + 1;
        while (end < path->length && !starts_word(options, path->tokens, end, path->tokens[end]))
            end++;
        bool has_comma =
            end - first > 1 && options->language->traits[path->tokens[end - 1]] & COMMA;
        log_sum += merge_word(options, path, first, end - has_comma, word_text,
                              maps + first * cells, &words[count]);
        add_runners_up(result, options, path, first, &words[count]);
        joined_end = put_text(joined_end, word_text);
        if (end < path->length)
            joined_end = put_text(joined_end, has_comma ? ", " : " ");
        size_t length = strlen(word_text);
        bool is_name = options->language->traits[path->tokens[first]] & NAME;
        count += is_name ? split_name(options->language, word_text, &words[count]) : 1;
        word_text += length + 1;
    }
    write_sentence(joined, text);
    caption_sentence public = {text, (float)exp(log_sum / count), count, shape.rows, shape.columns};
    result->sentences[result->count++] = (sentence){public, words};
    return !result->arena.failed;
}

void result_set_source_word(caption_result *result, int index, const char *text) {
    result->source_words[index] = keep_text(result, text);
}

bool result_add_aligned(caption_result *result, const caption_sentence *translation,
                        const caption_sentence *caption) {
    grid_shape shape = {caption->rows, caption->columns, 0};
    size_t cells = cell_count(shape);
    int count = translation->word_count;
    caption_word *words = arena_alloc(&result->arena, count, sizeof *words);
    float *map = arena_alloc(&result->arena, count * cells, sizeof *map);
    for (int i = 0; i < count && !result->arena.failed; i++, map += cells) {
        const caption_word *word = caption_sentence_word(translation, i);
        float belief = 0;
        for (int at = 0; at < translation->columns; at++) {
            /* The two models may count words differently, as in "a.m.". */
            const caption_word *original =
                caption_sentence_word(caption, at * caption->word_count / translation->columns);
            belief += word->attention[at] * original->probability;
            for (size_t cell = 0; cell < cells; cell++)
                map[cell] += word->attention[at] * original->attention[cell];
        }
        words[i] = (caption_word){keep_text(result, word->text), word->probability * belief,
                                  .attention = map, .is_unknown = word->is_unknown,
                                  .is_keyword = word->is_keyword};
        for (int other = 0; other < word->runner_up_count; other++)
            add_runner_up(&words[i], word->runners_up[other].text,
                          word->runners_up[other].probability * belief, &result->arena);
    }
    if (result->arena.failed)
        return false;
    return result_add_words(result, translation->text, words, count, shape);
}

bool result_add_words(caption_result *result, const char *text, caption_word *words, int count,
                      grid_shape shape) {
    double log_sum = 0;
    for (int i = 0; i < count; i++) {
        find_focus(&words[i], shape);
        log_sum += log((double)fmaxf(words[i].probability, FLT_MIN));
    }
    caption_sentence public = {keep_text(result, text), (float)exp(log_sum / count), count,
                               shape.rows, shape.columns};
    result->sentences[result->count++] = (sentence){public, words};
    return !result->arena.failed;
}

const char *with_full_stop(caption_result *result, const char *spelling) {
    size_t length = strlen(spelling);
    while (length > 1 && strchr(",;:", spelling[length - 1]))
        length--;
    char *closed = arena_alloc(&result->arena, length + 2, 1);
    if (!closed || strpbrk(spelling + MAX(length, 2) - 2, ".!?"))
        return spelling;
    snprintf(closed, length + 2, "%.*s.", (int)length, spelling);
    return closed;
}

bool result_replace_words(caption_result *result, caption_word *words, int count) {
    caption_sentence earlier = result->sentences[0].public;
    size_t size = 1;
    for (int i = 0; i < count; i++)
        size += strlen(words[i].spelling) + 1;
    char *text = arena_alloc(&result->arena, size, 1), *end = text;
    if (!text)
        return false;
    for (int i = 0; i < count; i++)
        end = put_text(put_text(end, i > 0 ? " " : ""), words[i].spelling);
    result->count = 0;
    return result_add_words(result, text, words, count,
                            (grid_shape){earlier.rows, earlier.columns, 0});
}

bool result_keep_words(caption_result *result, const bool *is_kept) {
    int total = result->sentences[0].public.word_count, count = 0;
    caption_word *words = result->sentences[0].words;
    for (int i = 0; i < total; i++) {
        if (!is_kept[i])
            continue;
        caption_word word = words[i];
        if (i + 1 < total && !is_kept[i + 1])
            word.spelling = with_full_stop(result, word.spelling);
        words[count++] = word;
    }
    return count == total || result_replace_words(result, words, count);
}

void result_set_map(caption_result *result, int index, const float *map) {
    sentence *best = &result->sentences[0];
    best->words[index].attention = map;
    find_focus(&best->words[index], (grid_shape){best->public.rows, best->public.columns, 0});
}

bool result_set_warning(caption_result *result, const char *text) {
    result->warning = keep_text(result, text);
    return result->warning != NULL;
}

const char *caption_result_warning(const caption_result *result) {
    return result->warning;
}

bool result_set_reading(caption_result *result, const caption_reading *found) {
    result->reading = reading_copy((const reading *)found, &result->arena);
    return result->reading != NULL;
}

const caption_reading *caption_result_reading(const caption_result *result) {
    return result->reading ? &result->reading->public : NULL;
}

bool result_set_vector(caption_result *result, const float *vector, int width) {
    result->vector = arena_alloc(&result->arena, width, sizeof *vector);
    if (result->vector)
        memcpy(result->vector, vector, width * sizeof *vector);
    return result->vector != NULL;
}

const float *caption_result_vector(const caption_result *result) {
    return result->vector;
}

void result_set_match(caption_result *result, float match) {
    result->match = match;
}

float caption_result_match(const caption_result *result) {
    return result->match;
}

void result_set_ending(caption_result *result, caption_ending ending) {
    result->ending = ending;
}

const caption_ending *caption_result_ending(const caption_result *result) {
    return result->ending.reason ? &result->ending : NULL;
}

arena *result_arena(caption_result *result) {
    return &result->arena;
}

bool result_set_model(caption_result *result, const char *name) {
    result->model = keep_text(result, name);
    return result->model != NULL;
}

void result_keep_grid(caption_result *result, caption_grid *grid) {
    result->grid = grid;
}

bool result_add_tag(caption_result *result, int index, const char *text, float probability) {
    result->tags[index] = (caption_tag){keep_text(result, text), probability};
    return !result->arena.failed;
}

void result_set_doubt(caption_result *result, const char *doubt) {
    result->doubt = doubt;
}

const caption_tag *caption_result_tag(const caption_result *result, int index) {
    return index >= 0 && index < MOST_TAGS && result->tags[index].text ? &result->tags[index]
                                                                       : NULL;
}

const char *caption_result_doubt(const caption_result *result) {
    return result->doubt;
}

const char *caption_result_model(const caption_result *result) {
    return result->model;
}

const caption_grid *caption_result_grid(const caption_result *result) {
    return result->grid;
}

const char *caption_result_source_word(const caption_result *result, int index) {
    return index >= 0 && index < CAPTION_MAX_WORDS ? result->source_words[index] : NULL;
}

const caption_sentence *caption_result_sentence(const caption_result *result, int index) {
    return index >= 0 && index < result->count ? &result->sentences[index].public : NULL;
}

const caption_word *caption_sentence_word(const caption_sentence *public, int index) {
    return index >= 0 && index < public->word_count ? &((const sentence *)public)->words[index]
                                                    : NULL;
}

void caption_result_free(caption_result *result) {
    if (!result)
        return;
    caption_grid_free(result->grid);
    arena_free(&result->arena);
    free(result);
}
