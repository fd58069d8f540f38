#include "text/language.h"

#include "text/words.h"

#include <string.h>

static void mark_tokens(uint8_t *marks, int size, model_reader *reader, const cJSON *section,
                        const char *key, uint8_t mark) {
    const cJSON *item;
    cJSON_ArrayForEach(item, member(section, key)) {
        marks[(int)read_float(reader, item, key, 0, (float)(size - 1))] |= mark;
    }
}

static void mark_piece(language *language, int token) {
    const char *text = language->words[token];
    if (strncmp(text, "##", 2) == 0 && text[2]) {
        language->words[token] += 2;
        language->traits[token] = PIECE;
    } else if (strlen(text) == 1 && strchr("-',", *text)) {
        language->traits[token] = *text == ',' ? COMMA : JOINER;
    }
}

bool language_read(language *language, model_reader *reader, const char *key, arena *arena) {
    static const char *const UNITS[] = {"words", "word_pieces", NULL};
    const cJSON *section = member(reader->file->header, key);
    const cJSON *vocabulary = member(section, "vocabulary"), *item;
    language->has_pieces = read_choice(reader, section, "tokens", UNITS) == 1;
    language->allows_loops = cJSON_IsTrue(member(section, "allow_loops"));
    language->bans_echoes = cJSON_IsTrue(member(section, "no_echoes"));
    int size = language->size = cJSON_GetArraySize(vocabulary), token = 0;
    if (!require(reader, size >= 4 && size <= MAX_OUTPUTS, "the vocabulary has %d entries", size))
        return false;
    language->words = arena_alloc(arena, size, sizeof *language->words);
    language->traits = arena_alloc(arena, size, 1);
    language->repeatable = member(section, "repeatable") ? arena_alloc(arena, size, 1) : NULL;
    if (arena->failed)
        return OUT_OF_MEMORY(reader->error);
    cJSON_ArrayForEach(item, vocabulary) {
        const char *word = language->words[token++] = read_string(reader, item, "a word");
        require(reader, is_utf8(word) && strlen(word) <= LONGEST_WORD,
                "a word must be UTF-8 of at most %d bytes", LONGEST_WORD);
        if (language->has_pieces)
            mark_piece(language, token - 1);
    }
    language->start = read_int(reader, section, "start", 0, size - 1);
    language->end = read_int(reader, section, "end", 0, size - 1);
    language->unknown = read_int(reader, section, "unknown", 0, size - 1);
    if (member(reader->file->header, "memory")) {
        language->first_name = read_int(reader, section, "first_name", 0, size - 1);
        require(reader, !language->has_pieces, "a memory needs a language of whole words");
    }
    language->min_words = read_int(reader, section, "min_words", 1, CAPTION_MAX_WORDS);
    language->max_words =
        read_int(reader, section, "max_words", language->min_words, CAPTION_MAX_WORDS);
    language->length_power =
        read_float(reader, member(section, "length_power"), "length_power", 0, 4);
    mark_tokens(language->traits, size, reader, section, "not_words", NOT_A_WORD);
    mark_tokens(language->traits, size, reader, section, "function_words", FUNCTION_WORD);
    mark_tokens(language->traits, size, reader, section, "dangling", DANGLING);
    mark_tokens(language->repeatable, size, reader, section, "repeatable", 1);
    language->traits[language->start] |= NOT_A_WORD;
    language->traits[language->end] |= NOT_A_WORD;
    language->traits[language->unknown] |= NOT_A_WORD;
    return !reader->failed;
}

int language_find(const language *language, const char *word) {
    for (int token = 0; token < language->size; token++)
        if (!(language->traits[token] & (NOT_A_WORD | PIECE)) &&
            strcmp(language->words[token], word) == 0)
            return token;
    return language->unknown;
}

int words_in_token(const language *language, int token) {
    int count = 1;
    for (const char *at = language->words[token]; language->traits[token] & NAME && *at; at++)
        count += *at == ' ';
    return count;
}
