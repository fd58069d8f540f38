#include "generate/generate.h"

#include "generate/copying.h"
#include "generate/json_reply.h"
#include "generate/member_question.h"
#include "generate/prefix.h"
#include "generate/quotation.h"
#include "generate/schema.h"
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
    generation_task *task;
    bool has_failed;
    chat_prompt prompt;
    int cached_tokens;
    json_reply json; /* which has no rules for prose */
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

const char *request_for(const chat_spec *chat, const caption_options *options) {
    return options->question ? options->question : chat->styles[style_for(options)].request;
}

bool is_free_description(const caption_options *options) {
    return !options->question && !options->given.word_count && !options->banned_words &&
           !options->max_words && !options->talk.max_tokens && !options->talk.stop_count;
}

/* As the model would have written it: after a space, and in a description with a capital. */
static int encode_given(generation *self) {
    const caption_options *options = self->task->options;
    bool is_description = !options->question;
    const char *given = options->given.word_count ? options->given.text : NULL;
    if (is_free_description(options))
        given = self->task->opening;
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

static bool prepare_json(generation *self) {
    const caption_options *options = self->task->options;
    if (options->given.word_count || options->banned_words || options->min_words ||
        options->max_words || options->talk.stop_count)
        return FAIL(self->task->error, CAPTION_BAD_OPTION,
                    "a schema cannot be kept to together with stop, prompt, explain, ban or a "
                    "limit of words");
    const shape *answers =
        answer_member_questions(self->chat, self->machine, self->task, self->arena);
    if (!answers)
        return false;
    self->json.rules =
        json_rules_new(options->talk.schema->shape, answers, self->draft.most_tokens, self->arena);
    return true;
}

static void prepare_maps(generation *self, const caption_grid *grid) {
    self->readout = readout_new(&self->chat->readout, self->machine, grid->values, self->arena);
    self->attention = new_rows(self->arena, 1, self->chat->llama->image_tokens);
    self->maps = new_rows(self->arena, self->draft.most_tokens, cell_count(grid->shape));
}

static bool prepare(generation *self) {
    const caption_options *options = self->task->options;
    caption_error *error = self->task->error;
    const llama_spec *llama = self->chat->llama;
    self->draft = draft_new(self->chat, options, encode_given(self), self->arena);
    self->may_quote = is_free_description(options) && self->draft.style == STYLE_SHORT &&
                      !self->chat->plain_tokens && !self->task->shows_no_text;
    if (!chat_prompt_new(&self->prompt, self->chat, self->machine, &self->task->message,
                         self->draft.lead, self->arena, error))
        return false;
    int room = llama->most_positions - self->prompt.count;
    if (self->draft.given_tokens > room)
        return FAIL(error, CAPTION_BAD_OPTION,
                    "the pictures and the text need %d tokens, over the model's limit of %d",
                    self->prompt.count + self->draft.given_tokens, llama->most_positions);
    self->draft.most_tokens = MIN(self->draft.most_tokens, room);
    int capacity = self->prompt.count + self->draft.most_tokens;
    self->sequence = llama_sequence_new(llama, capacity, self->arena);
    if (options->talk.schema && !prepare_json(self))
        return false;
    if (self->task->message.mapped)
        prepare_maps(self, self->task->message.mapped->grid);
    if (self->arena->failed)
        return OUT_OF_MEMORY(error);
    return true;
}

static int choose_in_json(generation *self, const float *logits) {
    int token = json_reply_choose(&self->json, &self->draft, logits);
    self->sequence.length = self->prompt.count + self->draft.token_count;
    if (token < 0) {
        self->has_failed = true;
        error_set(self->task->error, CAPTION_BAD_OPTION,
                  "the schema needs a character that the model cannot write");
    }
    return token < 0 || token == self->chat->end_token ? NO_TOKEN : token;
}

/* The likeliest that the rules allow, or NO_TOKEN if the text ends here. */
static int choose(generation *self, float *logits) {
    draft *draft = &self->draft;
    if (self->json.rules)
        return choose_in_json(self, logits);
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
        const char *print = self->task->print;
        if (print)
            token = copied_token(draft, print, logits, token);
        verdict verdict = judge_token(draft, token);
        if (print && miscopies_number(draft, print, token))
            verdict = TOKEN_FORBIDDEN;
        if (verdict == TOKEN_OVERRUNS && !self->quotation.start)
            draft->end = ENDS_AT_LIMIT;
        if (verdict != TOKEN_FORBIDDEN)
            return verdict == TOKEN_ALLOWED ? token : NO_TOKEN;
        logits[token] = -INFINITY;
    }
    return NO_TOKEN;
}

static const float *map_of(const generation *self) {
    const llama_spec *llama = self->chat->llama;
    if (!self->maps)
        return NULL;
    memset(self->attention, 0, llama->image_tokens * sizeof *self->attention);
    for (int position = 0; position < self->prompt.count; position++)
        if (self->prompt.cells[position] >= 0)
            self->attention[self->prompt.cells[position]] += self->sequence.attention[position];
    float *map = self->maps + (size_t)(self->draft.token_count - 1) * cell_count(llama->grid);
    readout_map(&self->readout, self->attention, self->sequence.state, map);
    return map;
}

static bool is_complete(const generation *self) {
    if (self->json.rules)
        return json_rules_is_whole(self->json.rules);
    return self->task->options->given.is_whole_sentence || self->quotation.start;
}

/* Gives the new token's embedding, or false if the text has ended. */
static bool add_token(generation *self, float *embedding) {
    if (draft_has_stop(&self->draft))
        return false;
    if (self->draft.token_count == self->draft.most_tokens) {
        self->draft.end = is_complete(self) ? ENDS_BY_ITSELF : ENDS_AT_LIMIT;
        return false;
    }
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

/* Makes the text ready to read `count` more positions. */
static bool make_room(generation *self, int count) {
    if (llama_sequence_make_room(&self->sequence, self->chat->llama, count))
        return true;
    self->has_failed = true;
    return OUT_OF_MEMORY(self->task->error);
}

/* After the model has read the newest token. */
static void map_and_announce(generation *self) {
    draft *draft = &self->draft;
    draft->tokens[draft->token_count - 1].map = map_of(self);
    if (self->quotation.start || self->json.rules) /* it may yet be taken back */
        return;
    if (!draft_announce(draft)) {
        self->has_failed = true;
        error_set(self->task->error, CAPTION_STOPPED, "the listener stopped it");
    }
}

static bool read_prompt(generation *self, llama *llama) {
    const chat_message *message = &self->task->message;
    const chat_prompt *prompt = &self->prompt;
    const llama_spec *spec = self->chat->llama;
    if (!make_room(self, prompt->count))
        return false;
    prefix_restore(message, prompt, spec, &self->sequence);
    int cached = self->cached_tokens = self->sequence.length;
    const float *unread = prompt->embeddings + (size_t)cached * spec->shape.width;
    if (!llama_read_prompt(llama, &self->sequence, unread, prompt->count - cached)) {
        self->has_failed = true;
        return PACER_STOPPED(self->task->error);
    }
    prefix_keep(message, prompt, spec, &self->sequence, cached);
    return true;
}

static void stop_all(generation *const *texts, int count) {
    for (int i = 0; i < count; i++) {
        texts[i]->has_failed = true;
        (void)PACER_STOPPED(texts[i]->task->error);
    }
}

static void write_texts(generation_batch *batch, size_t width) {
    generation *going[MOST_SEQUENCES];
    int count = 0;
    for (generation *text = batch->texts; text < batch->texts + batch->count; text++)
        if (!text->has_failed && read_prompt(text, batch->llama))
            going[count++] = text;
    while (count > 0) {
        llama_sequence *sequences[MOST_SEQUENCES];
        int left = 0;
        for (int i = 0; i < count; i++) {
            generation *text = going[i];
            if (text->has_failed || !add_token(text, batch->embeddings + left * width))
                continue;
            if (!make_room(text, 1))
                continue;
            going[left] = text;
            sequences[left++] = &text->sequence;
        }
        count = left;
        if (count > 0 && !llama_step(batch->llama, sequences, batch->embeddings, count)) {
            stop_all(going, count);
            return;
        }
        for (int i = 0; i < count; i++)
            map_and_announce(going[i]);
    }
}

static void make_result(generation *self) {
    generation_task *task = self->task;
    caption_result *result = result_new();
    if (!result) {
        (void)OUT_OF_MEMORY(task->error);
        return;
    }
    if (self->quotation.start)
        quotation_settle(&self->quotation, &self->draft);
    if (!draft_finish(&self->draft, task->message.mapped, result, task->error)) {
        caption_result_free(result);
        return;
    }
    static const char *const REASONS[] = {"end", "stop", "length"}; /* in the order of text_end */
    result_set_ending(result, (caption_ending){REASONS[self->draft.end], self->prompt.count,
                                               self->draft.token_count, self->cached_tokens});
    task->result = result;
}

static void run_batch(const chat_spec *chat, const machine *machine, generation_task *tasks,
                      int count) {
    generation_batch batch = {.count = count};
    size_t capacity = 1, width = chat->llama->shape.width;
    for (int i = 0; i < count; i++) {
        generation *text = &batch.texts[i];
        text->chat = chat;
        text->machine = machine;
        text->task = &tasks[i];
        text->arena = &batch.arena;
        text->has_failed = tasks[i].error->status != CAPTION_OK || !prepare(text);
        capacity = MAX(capacity, text->sequence.capacity);
    }
    batch.llama = llama_new(chat->llama, machine, capacity, &batch.arena);
    batch.embeddings = new_rows(&batch.arena, count, width);
    if (!batch.arena.failed)
        write_texts(&batch, width);
    for (int i = 0; i < count; i++) {
        if (batch.arena.failed)
            (void)OUT_OF_MEMORY(tasks[i].error);
        else if (!batch.texts[i].has_failed)
            make_result(&batch.texts[i]);
        llama_sequence_free(&batch.texts[i].sequence);
    }
    arena_free(&batch.arena);
}

static bool share_a_listener(const caption_options *one, const caption_options *other) {
    return one->listener && one->listener == other->listener &&
           one->listener_data == other->listener_data;
}

/* How many of the tasks can be written side by side. A listener hears one text at a time. */
static int batch_size(const generation_task *tasks, int count) {
    int most = MIN(count, MOST_SEQUENCES);
    for (int size = 1; size < most; size++)
        for (int i = 0; i < size; i++)
            if (share_a_listener(tasks[i].options, tasks[size].options))
                return size;
    return most;
}

void generate(const chat_spec *chat, const machine *machine, generation_task *tasks, int count) {
    while (count > 0) {
        int size = batch_size(tasks, count);
        run_batch(chat, machine, tasks, size);
        tasks += size;
        count -= size;
    }
}
