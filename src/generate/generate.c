#include "generate/generate.h"

#include "generate/quotation.h"
#include "generate/token_rules.h"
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
    bool may_quote;
    quotation quotation;
    llama_sequence sequence;
    readout readout;
    float *attention; /* [image_tokens] */
    float *maps;      /* [most_tokens][patches] */
    arena *arena;
} generation;

/* Decoding waits on memory, so texts are written side by side, and read the weights once. */
typedef struct {
    generation texts[MOST_SEQUENCES];
    int count;
    llama *llama;
    float *embeddings; /* [count][width] */
    arena arena;
} generation_batch;

/* Only then may we put words of our own in it. */
static bool is_free_description(const caption_options *options) {
    return !options->question && !(options->given.text && options->given.word_count) &&
           !options->banned_words && !options->max_words;
}

/* As the model would have written it: after a space, and in a description with a capital. */
static int encode_given(generation *self, const caption_grid *grid,
                        const caption_options *options) {
    bool is_description = !options->question;
    const char *given =
        options->given.text && options->given.word_count ? options->given.text : NULL;
    if (is_free_description(options)) {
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
    self->draft = draft_new(self->chat, options, encode_given(self, grid, options), self->arena);
    self->may_quote = is_free_description(options) && self->draft.style == STYLE_SHORT &&
                      !self->chat->plain_tokens;
    const char *request = options->question;
    if (!request)
        request = self->chat->styles[self->draft.style].request;
    if (!chat_prompt_new(&self->prompt, self->chat, self->machine, grid, request, self->draft.lead,
                         self->arena))
        return OUT_OF_MEMORY(error);
    int capacity = self->prompt.count + self->draft.most_tokens;
    if (capacity > llama->most_positions)
        return FAIL(error, CAPTION_BAD_OPTION,
                    "the picture and the text need %d tokens, over the model's limit of %d",
                    capacity, llama->most_positions);
    self->sequence = llama_sequence_new(llama, capacity, self->arena);
    self->readout = readout_new(&self->chat->readout, self->machine, grid->values, self->arena);
    self->attention = new_rows(self->arena, 1, llama->image_tokens);
    self->maps = new_rows(self->arena, self->draft.most_tokens, cell_count(grid->shape));
    if (self->arena->failed)
        return OUT_OF_MEMORY(error);
    return true;
}

/* The likeliest that the rules allow, or NO_TOKEN if the text ends here. */
static int choose(const generation *self, float *logits) {
    const draft *draft = &self->draft;
    if (draft->token_count < draft->given_tokens)
        return self->given[draft->token_count];
    int led = draft->token_count - self->quotation.start;
    if (self->quotation.start && led < self->chat->quotation.count)
        return self->chat->quotation.tokens[led];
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

static const float *map_of(const generation *self) {
    const llama_spec *llama = self->chat->llama;
    memset(self->attention, 0, llama->image_tokens * sizeof *self->attention);
    for (int position = 0; position < self->prompt.count; position++)
        if (self->prompt.cells[position] >= 0)
            self->attention[self->prompt.cells[position]] += self->sequence.attention[position];
    float *map = self->maps + (size_t)(self->draft.token_count - 1) * cell_count(llama->grid);
    readout_map(&self->readout, self->attention, self->sequence.state, map);
    return map;
}

/* Gives the new token's embedding, or false if the text has ended. */
static bool add_token(generation *self, float *embedding) {
    if (self->draft.token_count == self->draft.most_tokens)
        return false;
    float *logits = self->sequence.logits;
    float normaliser = self->machine->kernels->log_sum_exp(logits, self->chat->tokenizer.size);
    int token = choose(self, logits);
    if (token == NO_TOKEN && self->may_quote && quotation_begin(&self->quotation, &self->draft)) {
        /* The mark in the stop's place is judged by stale logits, but is in no word's score. */
        self->sequence.length--;
        token = choose(self, logits);
    }
    if (token == NO_TOKEN)
        return false;
    draft_token *added = draft_add(&self->draft, token, logits[token] - normaliser);
    find_likely_tokens(logits, self->chat->tokenizer.size, normaliser, &added->likely);
    if (self->quotation.start && quotation_is_over(&self->quotation, &self->draft)) {
        added->map = added[-1].map; /* it is never read, so it gets none of its own */
        return false;
    }
    linear_row(&self->chat->llama->embedding, token, embedding);
    return true;
}

static bool write_texts(generation_batch *batch, caption_error *error) {
    const llama_spec *spec = batch->texts[0].chat->llama;
    size_t width = spec->shape.width;
    generation *going[MOST_SEQUENCES];
    for (int i = 0; i < batch->count; i++) {
        generation *text = going[i] = &batch->texts[i];
        if (!llama_sequence_make_room(&text->sequence, spec, text->prompt.count))
            return OUT_OF_MEMORY(error);
        llama_read_prompt(batch->llama, &text->sequence, text->prompt.embeddings,
                          text->prompt.count);
    }
    for (int count = batch->count; count > 0;) {
        llama_sequence *sequences[MOST_SEQUENCES];
        int left = 0;
        for (int i = 0; i < count; i++) {
            if (!add_token(going[i], batch->embeddings + left * width))
                continue;
            if (!llama_sequence_make_room(&going[i]->sequence, spec, 1))
                return OUT_OF_MEMORY(error);
            going[left] = going[i];
            sequences[left++] = &going[i]->sequence;
        }
        count = left;
        if (count > 0)
            llama_step(batch->llama, sequences, batch->embeddings, count);
        for (int i = 0; i < count; i++) {
            draft *draft = &going[i]->draft;
            draft->tokens[draft->token_count - 1].map = map_of(going[i]);
            if (!going[i]->quotation.start && !draft_announce(draft))
                return FAIL(error, CAPTION_STOPPED, "the listener stopped it");
        }
    }
    return true;
}

static bool make_result(generation *self, const caption_grid *grid, caption_result **made,
                        caption_error *error) {
    caption_result *result = *made = result_new();
    if (!result)
        return OUT_OF_MEMORY(error);
    if (self->quotation.start)
        quotation_settle(&self->quotation, &self->draft);
    if (!draft_finish(&self->draft, grid, result, error))
        return false;
    for (int i = 0; i < grid->tag_count; i++)
        if (!result_add_tag(result, i, grid->tags[i].text, grid->tags[i].probability))
            return OUT_OF_MEMORY(error);
    result_set_doubt(result, grid->origin.is_blank ? "blank" : NULL);
    return true;
}

static bool run_batch(generation_batch *batch, const chat_spec *chat, const machine *machine,
                      const caption_grid *const *grids, const caption_options *options,
                      caption_result **results, caption_error *error) {
    size_t capacity = 0;
    for (int i = 0; i < batch->count; i++) {
        generation *text = &batch->texts[i];
        text->chat = chat;
        text->machine = machine;
        text->arena = &batch->arena;
        if (!prepare(text, grids[i], options, error))
            return false;
        capacity = MAX(capacity, text->sequence.capacity);
    }
    batch->llama = llama_new(chat->llama, machine, capacity, &batch->arena);
    batch->embeddings = new_rows(&batch->arena, batch->count, chat->llama->shape.width);
    if (batch->arena.failed)
        return OUT_OF_MEMORY(error);
    if (!write_texts(batch, error))
        return false;
    for (int i = 0; i < batch->count; i++)
        if (!make_result(&batch->texts[i], grids[i], &results[i], error))
            return false;
    return true;
}

bool generate(const chat_spec *chat, const machine *machine, const caption_grid *const *grids,
              int count, const caption_options *options, caption_result **results,
              caption_error *error) {
    int most = options->listener ? 1 : MOST_SEQUENCES; /* a listener hears one text at a time */
    bool is_written = true;
    for (int first = 0; is_written && first < count; first += most) {
        generation_batch batch = {.count = MIN(most, count - first)};
        is_written =
            run_batch(&batch, chat, machine, grids + first, options, results + first, error);
        for (int i = 0; i < batch.count; i++)
            llama_sequence_free(&batch.texts[i].sequence);
        arena_free(&batch.arena);
    }
    return is_written;
}
