#include "search/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    caption_sentence public; /* first, so that a caller's pointer is also ours */
    caption_word *words;
} sentence;

struct caption_result {
    int count;
    sentence sentences[CAPTION_MAX_BEAM];
    arena arena;
};

caption_result *result_new(void) {
    return calloc(1, sizeof(caption_result));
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

bool result_add(caption_result *result, const caption_options *options, const token_path *path) {
    const language *language = options->language;
    const char *texts[CAPTION_MAX_WORDS];
    size_t text_bytes = 8, cells = (size_t)options->grid.rows * options->grid.columns;
    for (int i = 0; i < path->length; i++) {
        texts[i] =
            i < options->given.count ? options->given.words[i] : language->words[path->tokens[i]];
        text_bytes += strlen(texts[i]) + 1;
    }
    caption_word *words = arena_alloc(&result->arena, path->length, sizeof *words);
    float *maps = arena_alloc(&result->arena, path->length * cells, sizeof *maps);
    char *text = arena_alloc(&result->arena, text_bytes, 2); /* the sentence, then its words */
    if (result->arena.failed)
        return false;

    write_sentence(texts, path->length, text);
    char *word_text = text + text_bytes;
    double log_sum = 0;
    for (int i = 0; i < path->length; i++) {
        words[i] = (caption_word){
            .text = word_text,
            .probability = (float)exp((double)path->log_probabilities[i]),
            .attention = memcpy(maps + i * cells, path->maps[i], cells * sizeof *maps),
            .is_unknown = path->tokens[i] == language->unknown,
            .is_keyword = !(language->traits[path->tokens[i]] & FUNCTION_WORD),
        };
        word_text = stpcpy(word_text, texts[i]) + 1;
        find_focus(&words[i], options->grid);
        log_sum += path->log_probabilities[i];
    }
    caption_sentence public = {text, (float)exp(log_sum / path->length), path->length,
                               options->grid.rows, options->grid.columns};
    result->sentences[result->count++] = (sentence){public, words};
    return true;
}

const caption_sentence *caption_result_sentence(const caption_result *result, int index) {
    return index >= 0 && index < result->count ? &result->sentences[index].public : NULL;
}

const caption_word *caption_sentence_word(const caption_sentence *public, int index) {
    return index >= 0 && index < public->word_count ? &((const sentence *)public)->words[index]
                                                    : NULL;
}

void caption_result_free(caption_result *result) {
    if (result)
        arena_free(&result->arena);
    free(result);
}
