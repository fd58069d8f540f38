#include "check/likeness.h"

#include "text/words.h"

#include <string.h>
#include <utf8proc.h>

enum { MOST_LETTERS = 250, LETTERS_A_SLIP = 5 };

typedef struct {
    int count;
    int32_t letters[MOST_LETTERS];
} letters;

/* False if they do not fit. */
static bool add_letters(letters *all, const char *text) {
    for (; *text; text += character_length(text)) {
        if (!is_letter_or_digit(text))
            continue;
        if (all->count == MOST_LETTERS)
            return false;
        int32_t letter;
        utf8proc_iterate((const uint8_t *)text, -1, &letter);
        all->letters[all->count++] = utf8proc_tolower(letter);
    }
    return true;
}

/* One row of Levenshtein's table: from each start of `wanted` to the run with one letter more. */
static void extend_run(int *slips, const letters *wanted, int32_t letter) {
    int diagonal = slips[0]++;
    for (int i = 1; i <= wanted->count; i++) {
        int replaced = diagonal + (wanted->letters[i - 1] != letter);
        diagonal = slips[i];
        slips[i] = MIN(replaced, MIN(slips[i], slips[i - 1]) + 1);
    }
}

static void try_runs_from(const reading *print, int first, const letters *wanted, likeness *best,
                          int *fewest_slips) {
    int slips[MOST_LETTERS + 1], length = 0;
    for (int i = 0; i <= wanted->count; i++)
        slips[i] = i;
    bool is_sure = true;
    for (int at = first; at < print->public.word_count && length < wanted->count; at++) {
        letters own = {0};
        if (!add_letters(&own, print->words[at].text) || (at == first && own.count == 0))
            return;
        for (int i = 0; i < own.count; i++)
            extend_run(slips, wanted, own.letters[i]);
        length += own.count;
        is_sure &= is_surely_read(&print->words[at]);
        if (slips[wanted->count] < *fewest_slips && (is_sure || slips[wanted->count] == 0)) {
            *fewest_slips = slips[wanted->count];
            *best = (likeness){first, at + 1 - first, *fewest_slips == 0};
        }
    }
}

likeness find_in_print(const reading *print, span words) {
    likeness best = {0};
    letters wanted = {0};
    for (int at = words.first; at < words.end; at++)
        if (!add_letters(&wanted, word_at(words, at)->spelling))
            return best;
    int fewest_slips = wanted.count / LETTERS_A_SLIP + 1;
    for (int i = 0; print && i < print->public.word_count && !best.is_exact; i++)
        try_runs_from(print, i, &wanted, &best, &fewest_slips);
    return best;
}
