#include "generate/chat.h"

#include "text/words.h"

#include <string.h>

enum { MOST_WORDS = 500, TEMPLATE_TOKENS = 64, TOKENS_AROUND_A_TILE = 4 };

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
    int last = chat->tokenizer.size - 1;
    chat->controls.start = read_int(reader, controls, "start", 0, last);
    chat->controls.end = read_int(reader, controls, "end", 0, last);
    chat->controls.around_image = read_int(reader, controls, "around_image", 0, last);
    chat->controls.whole_image = read_int(reader, controls, "whole_image", 0, last);
    chat->controls.first_tile =
        read_int(reader, controls, "first_tile", 0, last - CAPTION_MAX_TILES * TILE_NAMES_A_ROW);
    const cJSON *section = member(reader->file->header, "chat");
    read_styles(chat, reader, section);
    read_quotation(chat, reader, member(section, "quotation"), arena);
    if (require(reader, grid.shape.channels <= MAX_WIDTH, "the patches are too wide"))
        chat->openings = openings_read(reader, member(section, "openings"), grid.shape.channels);
    return reader->failed || arena->failed ? NULL : chat;
}

static float *next_embedding(const chat_prompt *prompt, const chat_spec *chat) {
    return prompt->embeddings + (size_t)prompt->count * chat->llama->shape.width;
}

static void add_token(chat_prompt *prompt, const chat_spec *chat, int token) {
    linear_row(&chat->llama->embedding, token, next_embedding(prompt, chat));
    prompt->cells[prompt->count++] = -1;
}

static void add_text(chat_prompt *prompt, const chat_spec *chat, const char *text) {
    int tokens[LONGEST_BPE_TEXT];
    for (int i = 0, count = bpe_encode(&chat->tokenizer, text, tokens); i < count; i++)
        add_token(prompt, chat, tokens[i]);
}

/* Takes the view that is already in place as the tile at `row` and `column` of so many. */
static void take_view(chat_prompt *prompt, int side, int row, int rows, int column, int columns) {
    for (int y = row * side; y < (row + 1) * side; y++)
        for (int x = column * side; x < (column + 1) * side; x++)
            prompt->cells[prompt->count++] = y / rows * side + x / columns;
}

static void add_tiles(chat_prompt *prompt, const chat_spec *chat, const grid_tiles *tiles) {
    const llama_spec *llama = chat->llama;
    size_t length = (size_t)llama->image_tokens * llama->shape.width;
    const float *tokens = tiles->tokens;
    for (int row = 0; row < tiles->rows; row++) {
        for (int column = 0; column < tiles->columns; column++, tokens += length) {
            add_token(prompt, chat, chat->controls.around_image);
            add_token(prompt, chat, chat->controls.first_tile + row * TILE_NAMES_A_ROW + column);
            memcpy(next_embedding(prompt, chat), tokens, length * sizeof *tokens);
            take_view(prompt, llama->image_side, row, tiles->rows, column, tiles->columns);
        }
        add_text(prompt, chat, row + 1 < tiles->rows ? "\n" : "\n\n");
    }
}

bool chat_prompt_new(chat_prompt *prompt, const chat_spec *chat, const machine *machine,
                     const caption_grid *grid, const char *request, const char *lead,
                     arena *arena) {
    const llama_spec *llama = chat->llama;
    size_t views = 1 + (size_t)grid->tiles.rows * grid->tiles.columns;
    size_t room = views * (llama->image_tokens + TOKENS_AROUND_A_TILE) + TEMPLATE_TOKENS;
    room += strlen(request) + strlen(lead);
    *prompt = (chat_prompt){0, new_rows(arena, room, llama->shape.width),
                            arena_alloc(arena, room, sizeof(int))};
    if (arena->failed)
        return false;
    add_token(prompt, chat, chat->controls.start);
    add_text(prompt, chat, "User:");
    add_tiles(prompt, chat, &grid->tiles);
    add_token(prompt, chat, chat->controls.around_image);
    add_token(prompt, chat, chat->controls.whole_image);
    if (!llama_connect(llama, machine, grid->values, next_embedding(prompt, chat)))
        return false;
    take_view(prompt, llama->image_side, 0, 1, 0, 1);
    add_token(prompt, chat, chat->controls.around_image);
    add_text(prompt, chat, request);
    add_token(prompt, chat, chat->controls.end);
    add_text(prompt, chat, "\nAssistant:");
    add_text(prompt, chat, lead);
    return true;
}
