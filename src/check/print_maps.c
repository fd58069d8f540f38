#include "check/print_maps.h"

#include "check/likeness.h"

#include <math.h>

enum { MOST_NEIGHBOURS = 2 };

static double overlap(int cell, int cells, int start, int length, int pixels) {
    double side = (double)pixels / cells;
    return fmax(0, fmin((cell + 1) * side, start + length) - fmax(cell * side, start));
}

const float *map_of_boxes(caption_result *result, const reading *print, int first, int count) {
    const caption_sentence *text = caption_result_sentence(result, 0);
    float *map = arena_alloc(result_arena(result), (size_t)text->rows * text->columns, sizeof *map);
    for (int i = first; map && i < first + count; i++) {
        const caption_printed_word *word = &print->words[i];
        double area = (double)word->width * word->height * count;
        for (int cell = 0; cell < text->rows * text->columns; cell++) {
            double down = overlap(cell / text->columns, text->rows, word->y, word->height,
                                  print->public.height);
            double across = overlap(cell % text->columns, text->columns, word->x, word->width,
                                    print->public.width);
            map[cell] += (float)(down * across / area);
        }
    }
    return map;
}

/* Within the widest phrase around the word that is printed too. */
static likeness find_word_in_print(const reading *print, const caption_sentence *text, int at) {
    span word = {text, at, at + 1};
    likeness alone = find_in_print(print, word);
    for (int more = MOST_NEIGHBOURS; alone.is_exact && more > 0; more--)
        for (int first = MAX(0, at - more); first <= at && first + more < text->word_count;
             first++) {
            likeness phrase = find_in_print(print, (span){text, first, first + more + 1});
            if (!phrase.is_exact)
                continue;
            reading part = {{.word_count = phrase.count}, print->words + phrase.first};
            likeness found = find_in_print(&part, word);
            found.first += phrase.first;
            if (found.is_exact)
                return found;
        }
    return alone;
}

bool map_printed_words(caption_result *result, const reading *print) {
    const caption_sentence *text = caption_result_sentence(result, 0);
    for (int at = 0; at < text->word_count; at++) {
        if (!caption_sentence_word(text, at)->is_keyword)
            continue;
        likeness found = find_word_in_print(print, text, at);
        if (!found.is_exact)
            continue;
        const float *map = map_of_boxes(result, print, found.first, found.count);
        if (!map)
            return false;
        result_set_map(result, at, map);
    }
    return true;
}

bool turn_maps_back(caption_result *result, int turn) {
    const caption_sentence *text = caption_result_sentence(result, 0);
    int side = text->rows;
    for (; turn > 0; turn -= 90)
        for (int at = 0; at < text->word_count; at++) {
            const float *seen = caption_sentence_word(text, at)->attention;
            float *map = arena_alloc(result_arena(result), (size_t)side * side, sizeof *map);
            if (!map)
                return false;
            for (int cell = 0; cell < side * side; cell++)
                map[(side - 1 - cell % side) * side + cell / side] = seen[cell];
            result_set_map(result, at, map);
        }
    return true;
}
