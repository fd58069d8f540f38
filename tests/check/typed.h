/* A text as if a language model had written it. It is unsure of a word after "?". */
#ifndef TYPED_H
#define TYPED_H

#include "../check.h"
#include "search/result.h"
#include "text/words.h"

#include <string.h>

enum { MAP_SIDE = 32 };

static const char FUNCTION_WORDS[] = " a an the is are and with in on of it there that ";

static inline caption_word typed_word(const char *given, arena *arena) {
    static const float MAP[MAP_SIDE * MAP_SIDE] = {1};
    const char *spelling = given + (*given == '?');
    char *text = arena_alloc(arena, strlen(spelling) + 1, 2);
    CHECK(text && next_word(spelling, text));
    return (caption_word){text, *given == '?' ? 0.01f : 0.9f, .attention = MAP,
                          .spelling = spelling,
                          .is_keyword = !is_listed_word(text, (int)strlen(text), FUNCTION_WORDS)};
}

static inline caption_result *typed_result(char **given, int count) {
    caption_result *result = result_new();
    CHECK(result);
    caption_word *words = arena_alloc(result_arena(result), count, sizeof *words);
    CHECK(words);
    char text[4096] = "";
    for (int i = 0; i < count; i++) {
        words[i] = typed_word(given[i], result_arena(result));
        size_t length = strlen(text);
        snprintf(text + length, sizeof text - length, "%s%s", i ? " " : "", words[i].spelling);
    }
    CHECK(result_add_words(result, text, words, count, (grid_shape){MAP_SIDE, MAP_SIDE, 0}));
    return result;
}

#endif
