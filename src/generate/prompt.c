#include "generate/prompt.h"

#include <string.h>

/* A prompt is laid out twice: first with no buffers, only to count its positions. */
typedef struct {
    chat_prompt *prompt;
    const chat_spec *chat;
    const machine *machine;
    const picture_views *mapped;
    const chat_prompt *earlier;
    bool is_counting, has_failed;
} layout;

static float *next_embedding(const layout *self) {
    return self->prompt->embeddings + (size_t)self->prompt->count * self->chat->llama->shape.width;
}

static void advance(layout *self, int token, int cell) {
    if (!self->is_counting) {
        self->prompt->tokens[self->prompt->count] = token;
        self->prompt->cells[self->prompt->count] = cell;
    }
    self->prompt->count++;
}

static void add_tokens(layout *self, const int *tokens, int count) {
    for (int i = 0; i < count; i++) {
        if (!self->is_counting)
            linear_row(&self->chat->llama->embedding, tokens[i], next_embedding(self));
        advance(self, tokens[i], -1);
    }
}

static void add_part(layout *self, const template_part *part) {
    add_tokens(self, part->tokens, part->count);
}

static void add_text(layout *self, const char *text) {
    int tokens[LONGEST_BPE_TEXT];
    while (*text) {
        size_t length = pretoken_length(text);
        for (size_t at = 0; at < length; at += LONGEST_BPE_TEXT) {
            int size = (int)MIN(length - at, LONGEST_BPE_TEXT);
            add_tokens(self, tokens,
                       bpe_encode_piece(&self->chat->tokenizer, text + at, size, tokens));
        }
        text += length;
    }
}

/* Takes the view that is already in place as the tile at `row` and `column` of so many. */
static void take_view(layout *self, const picture_views *picture, int row, int rows, int column,
                      int columns) {
    int side = self->chat->llama->image_side;
    for (int y = row * side; y < (row + 1) * side; y++)
        for (int x = column * side; x < (column + 1) * side; x++)
            advance(self, NO_TOKEN, picture == self->mapped ? y / rows * side + x / columns : -1);
}

static void add_tiles(layout *self, const picture_views *picture) {
    const chat_template *template = &self->chat->template;
    const picture_tiles *tiles = &picture->tiles;
    size_t length = (size_t)self->chat->llama->image_tokens * self->chat->llama->shape.width;
    const float *view = tiles->tokens;
    for (int row = 0; row < tiles->rows; row++) {
        for (int column = 0; column < tiles->columns; column++, view += length) {
            int name = template->first_tile + row * template->tile_names_a_row + column;
            add_part(self, &template->before_tile);
            add_tokens(self, &name, 1);
            if (!self->is_counting)
                memcpy(next_embedding(self), view, length * sizeof *view);
            take_view(self, picture, row, tiles->rows, column, tiles->columns);
        }
        add_part(self,
                 row + 1 < tiles->rows ? &template->between_tile_rows : &template->after_tiles);
    }
}

static void connect_picture(layout *self, const caption_grid *grid) {
    const llama_spec *llama = self->chat->llama;
    const caption_grid *known = self->earlier ? self->earlier->grid : NULL;
    float *tokens = next_embedding(self);
    if (known && memcmp(known->values, grid->values, grid_length(llama->grid) * sizeof(float)) == 0)
        memcpy(tokens, self->earlier->grid_tokens,
               sizeof *tokens * llama->image_tokens * llama->shape.width);
    else
        self->has_failed |= !llama_connect(llama, self->machine, grid->values, tokens);
    self->prompt->grid = grid;
    self->prompt->grid_tokens = tokens;
}

static void add_picture(layout *self, const picture_views *picture) {
    add_tiles(self, picture);
    add_part(self, &self->chat->template.before_picture);
    if (!self->is_counting)
        connect_picture(self, picture->grid);
    take_view(self, picture, 0, 1, 0, 1);
    add_part(self, &self->chat->template.after_picture);
}

static void turn_to(layout *self, caption_role role) {
    const chat_template *template = &self->chat->template;
    bool is_reply = role == CAPTION_ROLE_ASSISTANT;
    add_part(self, is_reply ? &template->after_message : &template->after_reply);
    add_part(self, is_reply ? &template->before_reply : &template->before_message);
}

static void lay_out(layout *self, const chat_message *message, const char *lead) {
    self->prompt->count = 0;
    add_part(self, &self->chat->template.start);
    add_part(self, &self->chat->template.before_message);
    caption_role role = CAPTION_ROLE_USER;
    for (int i = 0; i < message->count; i++) {
        const prompt_chunk *chunk = &message->chunks[i];
        if (chunk->role != role)
            turn_to(self, chunk->role);
        role = chunk->role;
        if (chunk->picture)
            add_picture(self, chunk->picture);
        else
            add_text(self, chunk->text);
    }
    turn_to(self, CAPTION_ROLE_ASSISTANT);
    add_text(self, lead);
}

bool chat_prompt_new(chat_prompt *prompt, const chat_spec *chat, const machine *machine,
                     const chat_message *message, const char *lead, const chat_prompt *earlier,
                     arena *arena, caption_error *error) {
    layout self = {prompt, chat, machine, message->mapped, earlier, .is_counting = true};
    *prompt = (chat_prompt){0};
    lay_out(&self, message, lead);
    if (prompt->count >= chat->llama->most_positions)
        return FAIL(error, CAPTION_BAD_OPTION,
                    "the pictures and the text need %d tokens, over the model's limit of %d",
                    prompt->count + 1, chat->llama->most_positions);
    prompt->embeddings = new_rows(arena, prompt->count, chat->llama->shape.width);
    prompt->tokens = arena_alloc(arena, prompt->count, sizeof *prompt->tokens);
    prompt->cells = arena_alloc(arena, prompt->count, sizeof *prompt->cells);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    self.is_counting = false;
    lay_out(&self, message, lead);
    if (self.has_failed)
        return OUT_OF_MEMORY(error);
    return true;
}
