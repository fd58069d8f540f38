/* Weaves the kept passages and the translated words into one sentence. */
#include "api/passages.h"

#include <stdio.h>
#include <string.h>

enum { ROOM_FOR_MARKS = 16 };

typedef struct {
    const passages *kept;
    arena *arena;
    caption_word *words;
    float *maps; /* [words][source words] */
    int count;
    char *text;
    size_t length, room;
} weaving;

static const char *copy_span(arena *arena, text_span span) {
    char *copy = arena_alloc(arena, span.end - span.start + 1, 1);
    return copy ? memcpy(copy, span.start, span.end - span.start) : NULL;
}

static text_span span_of(const char *text) {
    return (text_span){text, text + strlen(text)};
}

static void add_text(weaving *self, const char *before, text_span text, const char *after) {
    self->length += snprintf(self->text + self->length, self->room - self->length, "%s%s%.*s%s",
                             self->length > 0 ? " " : "", before, (int)(text.end - text.start),
                             text.start, after);
}

/* Returns the word's map, for the caller to fill. */
static float *add_word(weaving *self, caption_word word) {
    float *map = self->maps + (size_t)self->count * self->kept->word_count;
    word.attention = map;
    self->words[self->count++] = word;
    return map;
}

static void add_passage(weaving *self, const passage *own) {
    add_text(self, own->is_quoted ? "„" : "", own->text, own->is_quoted ? "“" : "");
    for (int i = own->first; i < own->end; i++) {
        caption_word word = {copy_span(self->arena, self->kept->spellings[i]), .probability = 1,
                             .is_unknown = true, .is_keyword = true};
        add_word(self, word)[i] = 1;
    }
}

static void add_translated(weaving *self, const caption_word *word, int columns) {
    add_text(self, "", span_of(word->text), "");
    caption_word copy = *word;
    copy.text = copy_span(self->arena, span_of(word->text));
    for (int i = 0; i < word->runner_up_count; i++)
        copy.runners_up[i].text = copy_span(self->arena, span_of(word->runners_up[i].text));
    float *map = add_word(self, copy);
    for (int column = 0; column < columns; column++)
        map[self->kept->word_of_column[column]] = word->attention[column];
}

static void weave(weaving *self, const caption_sentence *translation) {
    const passage *first = self->kept->all, *end = first + self->kept->count;
    int count = translation ? translation->word_count : 0;
    const char *text = translation ? translation->text : "";
    for (int place = 0; place <= count; place++) {
        const passage *replacement = NULL;
        for (const passage *own = first; own < end; own++) {
            if (own->place == place && own->stand_in)
                replacement = own;
            else if (own->place == place || (!translation && !own->stand_in))
                add_passage(self, own);
        }
        if (place == count)
            break;
        if (replacement)
            add_passage(self, replacement);
        else
            add_translated(self, caption_sentence_word(translation, place), translation->columns);
        /* Commas are in a sentence's text, and in none of its words. */
        text += strcspn(text, " ");
        if (*text && text[-1] == ',')
            self->text[self->length++] = ',';
        text += *text != '\0';
    }
}

/* A quotation that ends in its own stop ends the sentence too. */
static void drop_second_stop(char *sentence) {
    size_t length = strlen(sentence), tail = strlen("“.");
    if (length > tail && strcmp(sentence + length - tail, "“.") == 0 &&
        strchr(".!?", sentence[length - tail - 1]))
        sentence[length - 1] = '\0';
}

bool passages_restore(const passages *kept, const caption_sentence *translation,
                      caption_result *result) {
    weaving self = {kept, result_arena(result), .room = ROOM_FOR_MARKS};
    size_t most_words = kept->word_count;
    if (translation) {
        most_words += translation->word_count;
        self.room += strlen(translation->text);
    }
    for (int i = 0; i < kept->count; i++)
        self.room += kept->all[i].text.end - kept->all[i].text.start + ROOM_FOR_MARKS;
    self.words = arena_alloc(self.arena, most_words, sizeof *self.words);
    self.maps = arena_alloc(self.arena, most_words * kept->word_count, sizeof *self.maps);
    self.text = arena_alloc(self.arena, self.room, 1);
    char *sentence = arena_alloc(self.arena, self.room + ROOM_FOR_MARKS, 1);
    if (self.arena->failed)
        return false;
    weave(&self, translation);
    write_sentence(self.text, sentence);
    drop_second_stop(sentence);
    for (int i = 0; i < kept->word_count; i++)
        result_set_source_word(result, i, kept->words[i]);
    grid_shape shape = {1, kept->word_count, 0};
    return result_add_words(result, sentence, self.words, self.count, shape);
}
