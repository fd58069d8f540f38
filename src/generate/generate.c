#include "generate/generate.h"

#include "generate/batcher.h"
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

enum { MOST_REFUSALS = 1000, MOST_TEXTS = 4, FEWEST_BORROWED = 16 };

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
    guesser guesser;
    float *embedding; /* [width], of its newest token */
    readout readout;
    float *attention; /* [image_tokens] */
    float *maps;      /* [most_tokens][patches] */
    arena *arena;
} generation;

/* Decoding waits on memory, so texts are written side by side, and read the weights once. */
typedef struct {
    generation texts[MOST_TEXTS];
    int count;
    llama *llama;
    generation *readers[MOST_TEXTS]; /* of the next pass */
    llama_run runs[MOST_TEXTS];
    int run_count;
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

static bool prepare(generation *self, const chat_prompt *earlier) {
    const caption_options *options = self->task->options;
    caption_error *error = self->task->error;
    const llama_spec *llama = self->chat->llama;
    self->draft = draft_new(self->chat, options, encode_given(self), self->arena);
    self->may_quote = is_free_description(options) && self->draft.style == STYLE_SHORT &&
                      !self->chat->plain_tokens && !self->task->shows_no_text;
    if (!chat_prompt_new(&self->prompt, self->chat, self->machine, &self->task->message,
                         self->draft.lead, earlier, self->arena, error))
        return false;
    int room = llama->most_positions - self->prompt.count;
    if (self->draft.given_tokens > room)
        return FAIL(error, CAPTION_BAD_OPTION,
                    "the pictures and the text need %d tokens, over the model's limit of %d",
                    self->prompt.count + self->draft.given_tokens, llama->most_positions);
    self->draft.most_tokens = MIN(self->draft.most_tokens, room);
    int capacity = self->prompt.count + self->draft.most_tokens;
    self->sequence = llama_sequence_new(llama, capacity, self->arena);
    self->embedding = new_rows(self->arena, 1, llama->shape.width);
    self->guesser = guesser_new(&self->chat->prose, &self->chat->tokenizer, self->task->likely,
                                (token_list){self->prompt.tokens, self->prompt.count},
                                self->draft.most_tokens, self->arena);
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

/* The next tokens, as far as the model has no say in them. */
static token_list forced_tokens(const generation *self) {
    const draft *draft = &self->draft;
    const quotation_spec *lead = &self->chat->quotation;
    int led = draft->token_count - self->quotation.start;
    if (draft->token_count < draft->given_tokens)
        return (token_list){self->given + draft->token_count,
                            draft->given_tokens - draft->token_count};
    if (self->quotation.start && led < lead->count)
        return (token_list){lead->tokens + led, lead->count - led};
    return (token_list){0};
}

/* The likeliest that the rules allow, or NO_TOKEN if the text ends here. */
static int choose(generation *self, float *logits) {
    draft *draft = &self->draft;
    if (self->json.rules)
        return choose_in_json(self, logits);
    token_list forced = forced_tokens(self);
    if (forced.count > 0)
        return forced.tokens[0];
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
    const llama_output *output = last_output(&self->sequence);
    memset(self->attention, 0, llama->image_tokens * sizeof *self->attention);
    for (int position = 0; position < self->prompt.count; position++)
        if (self->prompt.cells[position] >= 0)
            self->attention[self->prompt.cells[position]] += output->attention[position];
    float *map = self->maps + (size_t)(self->draft.token_count - 1) * cell_count(llama->grid);
    readout_map(&self->readout, self->attention, output->state, map);
    return map;
}

static bool is_complete(const generation *self) {
    if (self->json.rules)
        return json_rules_is_whole(self->json.rules);
    return self->task->options->given.is_whole_sentence || self->quotation.start;
}

/* False if the text has ended. */
static bool add_token(generation *self) {
    if (draft_has_stop(&self->draft))
        return false;
    if (self->draft.token_count == self->draft.most_tokens) {
        self->draft.end = is_complete(self) ? ENDS_BY_ITSELF : ENDS_AT_LIMIT;
        return false;
    }
    float *logits = last_output(&self->sequence)->logits;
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

/* Adds tokens for as long as they were guessed. True if it ends with one that must now be read. */
static bool write_on(generation *self) {
    const llama_spec *llama = self->chat->llama;
    while (!self->has_failed && add_token(self)) {
        int token = self->draft.tokens[self->draft.token_count - 1].id;
        if (!llama_sequence_follow(&self->sequence, llama, token)) {
            linear_row(&llama->embedding, token, self->embedding);
            return make_room(self, 1);
        }
        self->guesser.followed++;
        map_and_announce(self);
    }
    return false;
}

/* What a guess adds to the time of a pass, as a share of what a token takes. Some rows are nearly
 * free while the weights come from memory, but each must attend to all that came before it. */
static guess_prices prices_for(const generation *self, const llama_run *run, int texts) {
    static const float CHEAP_ROW = 0.06f, DEAR_ROW = 0.22f, ATTENTION = 0.1f;
    int length = self->sequence.length + run->count, width = self->chat->llama->shape.width;
    float attention = ATTENTION * (float)length / (float)width, sharing = sqrtf((float)texts);
    int cheap_rows = (self->machine->kernels->spare_rows + 1) / texts - run->count;
    return (guess_prices){cheap_rows, (CHEAP_ROW + attention) * sharing,
                          (DEAR_ROW + attention) * sharing};
}

static void add_guesses(generation_batch *batch, int texts) {
    for (int i = 0; i < batch->run_count; i++) {
        generation *text = batch->readers[i];
        int count = text->draft.token_count;
        for (int at = 0; at < count; at++) /* it may have been rewound */
            text->guesser.reply[at] = text->draft.tokens[at].id;
        batch->runs[i].guesses =
            guess_after(&text->guesser, count, forced_tokens(text), text->draft.most_tokens - count,
                        prices_for(text, &batch->runs[i], texts));
    }
}

static void add_run(generation_batch *batch, generation *text, const float *embeddings, int count) {
    batch->readers[batch->run_count] = text;
    batch->runs[batch->run_count++] = (llama_run){&text->sequence, embeddings, .count = count};
}

static void stop_readers(generation_batch *batch) {
    for (int i = 0; i < batch->run_count; i++) {
        batch->readers[i]->has_failed = true;
        (void)PACER_STOPPED(batch->readers[i]->task->error);
    }
    batch->run_count = 0;
}

static void read_listed_prompts(generation_batch *batch) {
    add_guesses(batch, batch->count);
    if (batch->run_count > 0 &&
        !llama_read_runs(batch->llama, batch->runs, batch->run_count, false))
        stop_readers(batch);
    for (int i = 0; i < batch->run_count; i++) {
        generation *text = batch->readers[i];
        prefix_keep(&text->task->message, &text->prompt, text->chat->llama, &text->sequence,
                    text->cached_tokens);
    }
    batch->run_count = 0;
}

/* Drafts of one picture begin alike, so a text takes what it can from one before it. */
static void borrow_prefix(generation_batch *batch, generation *text) {
    const llama_spec *llama = text->chat->llama;
    const generation *lender = NULL;
    int length = text->sequence.length + FEWEST_BORROWED - 1;
    for (const generation *other = batch->texts; other < text; other++) {
        int shared = other->has_failed ? 0 : prefix_shared(&text->prompt, &other->prompt, llama);
        if (shared > length) {
            length = shared;
            lender = other;
        }
    }
    if (lender && lender->sequence.length < length)
        read_listed_prompts(batch);
    if (lender && !lender->has_failed)
        llama_sequence_borrow(&text->sequence, llama, &lender->sequence, length);
}

static void read_prompts(generation_batch *batch) {
    for (generation *text = batch->texts; text < batch->texts + batch->count; text++) {
        const llama_spec *llama = text->chat->llama;
        const chat_prompt *prompt = &text->prompt;
        if (text->has_failed || !make_room(text, prompt->count))
            continue;
        if (text->task->message.cache) /* which may gain this prompt's start from those */
            read_listed_prompts(batch);
        prefix_restore(&text->task->message, prompt, llama, &text->sequence);
        text->cached_tokens = text->sequence.length;
        borrow_prefix(batch, text);
        int known = text->sequence.length;
        add_run(batch, text, prompt->embeddings + (size_t)known * llama->shape.width,
                prompt->count - known);
    }
    read_listed_prompts(batch);
}

/* Of the texts that have just read something, lists those that go on. */
static void list_next_tokens(generation_batch *batch, generation *const *texts, int count) {
    batch->run_count = 0;
    for (int i = 0; i < count; i++) {
        generation *text = texts[i];
        if (write_on(text))
            add_run(batch, text, text->embedding, 1);
    }
}

static void write_texts(generation_batch *batch) {
    generation *first = batch->texts, *all[MOST_TEXTS];
    for (int i = 0; i < batch->count; i++)
        all[i] = &batch->texts[i];
    list_next_tokens(batch, all, batch->count);
    seat seat = {first->task->message.batcher, first->chat->llama, batch->llama,
                 .pool = first->machine->pool};
    while (batch->run_count > 0) {
        add_guesses(batch, seat_take(&seat, batch->run_count));
        if (!seat_read(&seat, batch->runs))
            stop_readers(batch);
        for (int i = 0; i < batch->run_count; i++)
            map_and_announce(batch->readers[i]);
        list_next_tokens(batch, batch->readers, batch->run_count);
    }
    seat_leave(&seat);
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
    const chat_prompt *earlier = NULL;
    for (int i = 0; i < count; i++) {
        generation *text = &batch.texts[i];
        text->chat = chat;
        text->machine = machine;
        text->task = &tasks[i];
        text->arena = &batch.arena;
        text->has_failed = tasks[i].error->status != CAPTION_OK || !prepare(text, earlier);
        if (!text->has_failed)
            earlier = &text->prompt;
    }
    batch.llama = llama_new(chat->llama, machine, &batch.arena);
    if (!batch.arena.failed) {
        read_prompts(&batch);
        write_texts(&batch);
    }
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
    int most = MIN(count, MOST_TEXTS);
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
