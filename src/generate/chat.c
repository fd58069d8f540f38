#include "generate/chat.h"

#include "text/words.h"

#include <string.h>

enum { MOST_WORDS = 500 };

bool is_language_model(const model_file *file) {
    return member(file->header, "chat") != NULL;
}

static const char *read_text(model_reader *reader, const cJSON *section, const char *key) {
    const char *text = read_string(reader, member(section, key), key);
    require(reader, is_utf8(text) && strlen(text) <= LONGEST_BPE_TEXT,
            "%s must be UTF-8 of at most %d bytes", key, LONGEST_BPE_TEXT);
    return text;
}

static void read_styles(chat_spec *chat, model_reader *reader, const cJSON *section) {
    static const char *const NAMES[] = {"short", "long", "answer"};
    for (int kind = 0; kind < STYLE_COUNT; kind++) {
        const cJSON *own = member(section, NAMES[kind]);
        style_spec *style = &chat->styles[kind];
        style->request = kind == STYLE_ANSWER ? NULL : read_text(reader, own, "request");
        style->lead = member(own, "lead") ? read_text(reader, own, "lead") : "";
        style->max_words = read_int(reader, own, "max_words", 1, MOST_WORDS);
        style->phrase_tokens = read_int(reader, own, "phrase_tokens", 2, MOST_WORDS);
    }
    chat->preambles = read_text(reader, section, "preambles");
    chat->function_words = read_text(reader, section, "function_words");
    chat->dangling = read_text(reader, section, "dangling");
    if (member(section, "plain_tokens"))
        chat->plain_tokens = read_int(reader, section, "plain_tokens", 1, MOST_WORDS);
}

static void read_quotation(chat_spec *chat, model_reader *reader, const cJSON *section,
                           arena *arena) {
    if (!section)
        return;
    quotation_spec *spec = &chat->quotation;
    const char *lead = read_text(reader, section, "lead");
    spec->least_in_lead =
        read_float(reader, member(section, "least_in_lead"), "least_in_lead", 0, 1);
    spec->least_quoted = read_float(reader, member(section, "least_quoted"), "least_quoted", 0, 1);
    spec->tokens = arena_alloc(arena, strlen(lead) + 1, sizeof *spec->tokens);
    if (!reader->failed && !arena->failed)
        spec->count = bpe_encode(&chat->tokenizer, lead, spec->tokens);
}

const chat_spec *chat_read(model_reader *reader, grid_layout grid, arena *arena) {
    chat_spec *chat = arena_alloc(arena, 1, sizeof *chat);
    if (!chat)
        return NULL;
    chat->llama = llama_read(reader, grid, arena);
    if (!chat->llama || !bpe_read(&chat->tokenizer, reader, chat->llama->vocabulary_size))
        return NULL;
    chat->readout = readout_read(reader, chat->llama, arena);
    const cJSON *controls = member(reader->file->header, "controls");
    chat->end_token = read_int(reader, controls, "end", 0, chat->tokenizer.size - 1);
    template_read(&chat->template, reader, &chat->tokenizer);
    const cJSON *section = member(reader->file->header, "chat");
    read_styles(chat, reader, section);
    read_quotation(chat, reader, member(section, "quotation"), arena);
    if (reader->failed)
        return NULL;
    chat->prose = usual_prose_new(&chat->tokenizer, &chat->template.before_reply, arena);
    return arena->failed ? NULL : chat;
}
