#include "check/headline.h"

#include "text/words.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { FEWEST_LETTERS = 4, LONGEST_SMUDGE = 2, MOST_WORDS_ABOVE_A_TITLE = 16 };
/* Ratios of the sizes of letters. */
static const double SAME_SIZE = 1.17, LEAST_PROMINENCE = 1.15;
/* In heights of a capital. */
static const double WIDEST_SPACE = 1.6, WIDEST_LINE_GAP = 1.2;
/* Tesseract is surer than this of a word that it knows, and seldom of one that it has garbled. */
static const double LEAST_MEAN_CONFIDENCE = 0.91;
/* Of the picture's height. */
static const double LOWEST_TITLE = 0.25, SMALLEST_LONE_TEXT = 0.03;

typedef struct {
    double left, top, right, bottom;
} box;

/* Words that follow each other in one size of type. */
typedef struct {
    int first, end, letters;
    box box;
    double size; /* about the height of a capital */
} passage;

/* Where the word is once the picture has been turned upright. */
static box upright_box(const reading *print, const caption_printed_word *word) {
    box own = {word->x, word->y, word->x + word->width, word->y + word->height};
    int width = print->public.width, height = print->public.height;
    for (int turn = 0; turn < print->public.turn; turn += 90) {
        own = (box){height - own.bottom, own.left, height - own.top, own.right};
        int old_width = width;
        width = height;
        height = old_width;
    }
    return own;
}

static box box_around(box one, box other) {
    return (box){fmin(one.left, other.left), fmin(one.top, other.top), fmax(one.right, other.right),
                 fmax(one.bottom, other.bottom)};
}

static int count_letters(const char *text) {
    int count = 0;
    for (; *text; text += character_length(text))
        count += is_letter_or_digit(text);
    return count;
}

/* What an ordinary typeface would give the text, in heights of a capital. */
static double usual_width(const char *text) {
    double width = 0;
    for (; *text; text += character_length(text)) {
        if (strchr("iljftrI.,:;'!()-", *text))
            width += 0.45;
        else if (strchr("mwMW", *text))
            width += 1.2;
        else
            width += isupper((uint8_t)*text) ? 0.95 : 0.77;
    }
    return width;
}

static double usual_height(const char *text) {
    bool rises = text[strspn(text, "acegmnopqrsuvwxyz.,:-")] != '\0';
    return (rises ? 1 : 0.72) + (strpbrk(text, "gjpqy") ? 0.27 : 0);
}

/* Tesseract's boxes are often too tall or too wide, but seldom too small. */
static double size_of(const reading *print, const caption_printed_word *word) {
    box own = upright_box(print, word);
    double across = (own.right - own.left) / usual_width(word->text);
    double down = (own.bottom - own.top) / usual_height(word->text);
    return sqrt(fmin(across, 1.3 * down) * fmin(down, 1.3 * across));
}

/* An icon or a bullet that was read as a letter or two. */
static bool is_smudge(const caption_printed_word *word) {
    int letters = count_letters(word->text);
    return letters == 0 || (letters <= LONGEST_SMUDGE && !is_surely_read(word));
}

/* Up to the end of the line or a wide gap, less any smudges at either end. */
static passage phrase_from(const reading *print, int first, int *next) {
    const caption_printed_word *words = print->words;
    int end = first + 1;
    for (; end < print->public.word_count && words[end].line == words[first].line; end++) {
        box before = upright_box(print, &words[end - 1]), after = upright_box(print, &words[end]);
        double gap = fmax(after.left - before.right, before.left - after.right);
        if (gap > WIDEST_SPACE * fmin(size_of(print, &words[end - 1]), size_of(print, &words[end])))
            break;
    }
    *next = end;
    while (first + 1 < end && is_smudge(&words[first]))
        first++;
    while (first + 1 < end && is_smudge(&words[end - 1]))
        end--;
    passage phrase = {first, end, 0, upright_box(print, &words[first]), 0};
    for (const caption_printed_word *word = words + first; word < words + end; word++) {
        int letters = count_letters(word->text);
        phrase.box = box_around(phrase.box, upright_box(print, word));
        phrase.letters += letters;
        phrase.size += letters * size_of(print, word);
    }
    phrase.size /= MAX(phrase.letters, 1);
    return phrase;
}

static bool goes_on(const passage *block, const passage *phrase) {
    double gap = phrase->box.top - block->box.bottom;
    return phrase->first == block->end && gap < WIDEST_LINE_GAP * block->size &&
           phrase->box.bottom > block->box.bottom && phrase->box.left < block->box.right &&
           phrase->box.right > block->box.left &&
           fmax(phrase->size, block->size) < SAME_SIZE * fmin(phrase->size, block->size);
}

static passage block_from(const reading *print, int first, int *next) {
    passage block = phrase_from(print, first, next);
    while (*next < print->public.word_count) {
        int after;
        passage phrase = phrase_from(print, *next, &after);
        if (!goes_on(&block, &phrase))
            break;
        block.end = phrase.end;
        block.letters += phrase.letters;
        block.box = box_around(block.box, phrase.box);
        *next = after;
    }
    return block;
}

static bool has_word(const reading *print, const passage *block) {
    for (int i = block->first; i < block->end; i++)
        if (count_letters(print->words[i].text) > LONGEST_SMUDGE &&
            !strpbrk(print->words[i].text, "0123456789"))
            return block->letters >= FEWEST_LETTERS;
    return false;
}

static bool is_quotable(const reading *print, const passage *block) {
    double sum = 0;
    for (int i = block->first; i < block->end; i++) {
        if (!is_surely_read(&print->words[i]))
            return false;
        sum += (double)print->words[i].confidence * count_letters(print->words[i].text);
    }
    return block->end - block->first <= MOST_HEADLINE_WORDS &&
           sum >= LEAST_MEAN_CONFIDENCE * block->letters;
}

static passage largest_block(const reading *print, bool must_be_sure) {
    passage largest = {0};
    for (int next = 0; next < print->public.word_count;) {
        passage block = block_from(print, next, &next);
        if (must_be_sure && !is_quotable(print, &block))
            continue;
        /* Of two that are much alike, the first is the likelier to be a heading. */
        if (has_word(print, &block) && block.size > 1.05 * largest.size)
            largest = block;
    }
    return largest;
}

headline find_headline(const reading *print) {
    passage block = largest_block(print, true);
    int count = block.end - block.first;
    if (count == 0)
        return (headline){0};
    int letters = 0, smaller_letters = 0, words_above = 0;
    for (int i = 0; i < print->public.word_count; i++) {
        const caption_printed_word *word = &print->words[i];
        if (i >= block.first && i < block.end)
            continue;
        letters += count_letters(word->text);
        if (LEAST_PROMINENCE * size_of(print, word) < block.size)
            smaller_letters += count_letters(word->text);
        words_above += upright_box(print, word).bottom < block.box.top;
    }
    int height = print->public.turn % 180 ? print->public.width : print->public.height;
    bool stands_out = letters >= block.letters && 2 * smaller_letters >= letters;
    bool stands_alone = letters < block.letters && block.size >= SMALLEST_LONE_TEXT * height;
    if (!stands_out && !stands_alone)
        return (headline){0};
    bool is_at_top =
        words_above <= MOST_WORDS_ABOVE_A_TITLE && block.box.top < LOWEST_TITLE * height;
    bool is_largest = largest_block(print, false).first == block.first;
    return (headline){block.first, count, stands_out && is_at_top && is_largest};
}
