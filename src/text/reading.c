#include "text/reading.h"

#include "base/strings.h"

#include <string.h>
#include <utf8proc.h>

static const float SURE = 0.8f;

bool is_surely_read(const caption_printed_word *word) {
    return word->confidence >= SURE;
}

/* Chinese and Japanese put no space between words. */
static bool is_unspaced(const char *word) {
    int32_t first = 0;
    utf8proc_iterate((const uint8_t *)word, -1, &first);
    return (first >= 0x3000 && first <= 0x30ff) || (first >= 0x3400 && first <= 0x9fff);
}

static const char *separator(const caption_printed_word *before, const caption_printed_word *word) {
    if (before->line != word->line)
        return "\n";
    return is_unspaced(before->text) && is_unspaced(word->text) ? "" : " ";
}

const reading *reading_copy(const reading *original, arena *arena) {
    int count = original->public.word_count;
    size_t bytes = 1;
    for (int i = 0; i < count; i++)
        bytes += strlen(original->words[i].text) + 1;
    reading *copy = arena_alloc(arena, 1, sizeof *copy);
    caption_printed_word *words = arena_alloc(arena, count + 1, sizeof *words);
    char *text = arena_alloc(arena, bytes, 1), *own = arena_alloc(arena, bytes, 1);
    if (arena->failed)
        return NULL;
    *copy = (reading){original->public, words};
    copy->public.text = text;
    for (int i = 0; i < count; i++) {
        words[i] = original->words[i];
        words[i].text = own;
        own = put_text(own, original->words[i].text) + 1;
        if (i > 0)
            text = put_text(text, separator(&words[i - 1], &words[i]));
        text = put_text(text, words[i].text);
    }
    return copy;
}

const caption_printed_word *caption_reading_word(const caption_reading *public, int index) {
    if (index < 0 || index >= public->word_count)
        return NULL;
    return &((const reading *)public)->words[index];
}
