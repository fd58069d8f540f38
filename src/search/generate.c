#include "search/generate.h"

#include "search/manners.h"
#include "search/result.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { NO_TOKEN = -1, MOST_REFUSALS = 1000 };

typedef struct {
    const chat_spec *chat;
    const machine *machine;
    chat_prompt prompt;
    int given[LONGEST_BPE_TEXT];
    draft draft;
    llama *llama;
    readout readout;
    float *embedding; /* [width] */
    float *attention; /* [image_tokens] */
    float *maps;      /* [most_tokens][patches] */
    arena arena;
} generation;

/* As the model would have written it: after a space, and in a description with a capital. */
static int encode_given(generation *self, const caption_grid *grid,
                        const caption_options *options) {
    bool is_description = !options->question;
    const char *given =
        options->given.text && options->given.word_count ? options->given.text : NULL;
    if (!given && is_description && !options->banned_words && !options->max_words) {
        given = grid->opening;
        if (!given)
            given = choose_opening(&self->chat->openings, self->machine->kernels, grid);
    }
    if (!given || !*given)
        return 0;
    char text[LONGEST_BPE_TEXT + 1];
    int length = snprintf(text, sizeof text, " %s", given + strspn(given, " \t\r\n"));
    while (length > 1 && isspace((uint8_t)text[length - 1]))
        text[--length] = '\0';
    if (is_description)
        text[1] = (char)toupper((uint8_t)text[1]);
    return bpe_encode(&self->chat->tokenizer, text, self->given);
}

static bool prepare(generation *self, const caption_grid *grid, const caption_options *options,
                    caption_error *error) {
    const llama_spec *llama = self->chat->llama;
    self->draft = draft_new(self->chat, options, encode_given(self, grid, options), &self->arena);
    const char *request = options->question;
    if (!request)
        request = self->chat->manners[self->draft.manner].request;
    if (!chat_prompt_new(&self->prompt, self->chat, self->machine, grid, request, self->draft.lead,
                         &self->arena))
        return OUT_OF_MEMORY(error);
    int capacity = self->prompt.count + self->draft.most_tokens;
    if (capacity > llama->most_positions)
        return FAIL(error, CAPTION_BAD_OPTION,
                    "the picture and the text need %d tokens, over the model's limit of %d",
                    capacity, llama->most_positions);
    self->llama = llama_new(llama, self->machine, capacity, &self->arena);
    self->readout = readout_new(&self->chat->readout, self->machine, grid->values, &self->arena);
    self->embedding = new_rows(&self->arena, 1, llama->shape.width);
    self->attention = new_rows(&self->arena, 1, llama->image_tokens);
    self->maps = new_rows(&self->arena, self->draft.most_tokens, cell_count(grid->shape));
    if (self->arena.failed)
        return OUT_OF_MEMORY(error);
    return true;
}

/* The likeliest that the manners allow, or NO_TOKEN if the text ends here. */
static int choose(const generation *self, float *logits) {
    const draft *draft = &self->draft;
    if (draft->token_count < draft->given_tokens)
        return self->given[draft->token_count];
    int size = self->chat->tokenizer.size;
    for (int refusals = 0; refusals < MOST_REFUSALS; refusals++) {
        float peak = self->machine->kernels->largest(logits, size);
        int token = 0;
        while (token < size && logits[token] != peak)
            token++;
        if (token == size || !isfinite(peak))
            break;
        verdict verdict = judge_token(draft, token);
        if (verdict != TOKEN_FORBIDDEN)
            return verdict == TOKEN_ALLOWED ? token : NO_TOKEN;
        logits[token] = -INFINITY;
    }
    return NO_TOKEN;
}

static const float *map_of(const generation *self, llama_output output) {
    const llama_spec *llama = self->chat->llama;
    memset(self->attention, 0, llama->image_tokens * sizeof *self->attention);
    for (int position = 0; position < self->prompt.count; position++)
        if (self->prompt.cells[position] >= 0)
            self->attention[self->prompt.cells[position]] += output.attention[position];
    float *map = self->maps + (size_t)(self->draft.token_count - 1) * cell_count(llama->grid);
    readout_map(&self->readout, self->attention, output.state, map);
    return map;
}

static bool write_text(generation *self, caption_error *error) {
    draft *draft = &self->draft;
    llama_output output = llama_feed(self->llama, self->prompt.embeddings, self->prompt.count);
    while (draft->token_count < draft->most_tokens) {
        float normaliser =
            self->machine->kernels->log_sum_exp(output.logits, self->chat->tokenizer.size);
        int token = choose(self, output.logits);
        if (token == NO_TOKEN)
            break;
        draft_token *added = draft_add(draft, token, output.logits[token] - normaliser);
        find_likely_tokens(output.logits, self->chat->tokenizer.size, normaliser, &added->likely);
        linear_row(&self->chat->llama->embedding, token, self->embedding);
        output = llama_feed(self->llama, self->embedding, 1);
        added->map = map_of(self, output);
        if (!draft_announce(draft))
            return FAIL(error, CAPTION_STOPPED, "the listener stopped it");
    }
    return true;
}

static bool fill_result(generation *self, const caption_grid *grid, const caption_options *options,
                        caption_result *result, caption_error *error) {
    if (!prepare(self, grid, options, error))
        return false;
    if (!write_text(self, error))
        return false;
    if (!draft_finish(&self->draft, grid, result, error))
        return false;
    for (int i = 0; i < grid->tag_count; i++)
        if (!result_add_tag(result, i, grid->tags[i].text, grid->tags[i].probability))
            return OUT_OF_MEMORY(error);
    result_set_doubt(result, grid->origin.is_blank ? "blank" : NULL);
    return true;
}

caption_result *generate(const chat_spec *chat, const machine *machine, const caption_grid *grid,
                         const caption_options *options, caption_error *error) {
    caption_result *result = result_new();
    if (!result) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    generation self = {chat, .machine = machine};
    bool filled = fill_result(&self, grid, options, result, error);
    arena_free(&self.arena);
    if (filled)
        return result;
    caption_result_free(result);
    return NULL;
}
