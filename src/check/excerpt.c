#include "check/excerpt.h"

#include "base/strings.h"
#include "text/words.h"

#include <stdlib.h>
#include <string.h>

enum { SHORTEST_CLUE = 3, LONGEST_CLUE = 40, MOST_CLUES = 50, NEIGHBOURS = 2 };

typedef struct {
    char *text;
    int place;
    double relevance;
} line;

/* A word counts the more, the fewer lines have it. */
static void weigh_lines(line *lines, int count, const char *word) {
    int uses = 0;
    for (int i = 0; i < count; i++)
        uses += holds_in_any_case(lines[i].text, word);
    for (int i = 0; i < count; i++) {
        if (!holds_in_any_case(lines[i].text, word))
            continue;
        for (int near = MAX(0, i - NEIGHBOURS); near < MIN(count, i + NEIGHBOURS + 1); near++)
            lines[near].relevance += 1.0 / uses / (1 + abs(near - i));
    }
}

static int by_place(const void *one, const void *other) {
    return ((const line *)one)->place - ((const line *)other)->place;
}

static int by_relevance(const void *one, const void *other) {
    double a = ((const line *)one)->relevance, b = ((const line *)other)->relevance;
    return a == b ? by_place(one, other) : (a < b) - (a > b);
}

const char *excerpt_of(const reading *print, const char *request, arena *arena) {
    size_t size = strlen(print->public.text) + 1;
    if (size <= LONGEST_EXCERPT)
        return print->public.text;
    line *lines = arena_alloc(arena, print->public.word_count, sizeof *lines);
    char *rest = arena_alloc(arena, size, 1), *excerpt = arena_alloc(arena, LONGEST_EXCERPT + 1, 1);
    if (arena->failed)
        return NULL;
    memcpy(rest, print->public.text, size);
    int count = 0, clues = 0, kept = 0;
    for (; rest; count++) {
        lines[count] = (line){rest, count, 0};
        rest = strchr(rest, '\n');
        if (rest)
            *rest++ = '\0';
    }
    for (text_span word = find_word(request); word.start; word = find_word(word.end)) {
        char clue[LONGEST_CLUE + 1] = "";
        memcpy(clue, word.start, MIN(word.end - word.start, LONGEST_CLUE));
        if (strlen(clue) >= SHORTEST_CLUE && clues++ < MOST_CLUES)
            weigh_lines(lines, count, clue);
    }
    qsort(lines, count, sizeof *lines, by_relevance);
    for (size_t bytes = 0; kept < count; kept++) {
        bytes += strlen(lines[kept].text) + 1;
        if (bytes > LONGEST_EXCERPT)
            break;
    }
    qsort(lines, kept, sizeof *lines, by_place);
    char *end = excerpt;
    for (int i = 0; i < kept; i++)
        end = put_text(put_text(end, i > 0 ? "\n" : ""), lines[i].text);
    return excerpt;
}
