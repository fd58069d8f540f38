#include "generate/member_question.h"

#include "base/strings.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 200, LONGEST_OPTION = 60, LONGEST_SUBJECT = 400 };
static const size_t SHARED_PROMPT_BYTES = 256000000;

struct member_question {
    const shape *value;
    json_schema reply; /* its shape allows the answers in plain words */
};

static bool is_boolean(const shape *value) {
    return value->kind == SHAPE_LITERAL && value->count == 2 &&
           strcmp(value->texts[0], "false") == 0 && strcmp(value->texts[1], "true") == 0;
}

static bool is_choice_of_words(const shape *value) {
    if (value->kind != SHAPE_LITERAL || value->count < 2 || value->count > MOST_OPTIONS)
        return false;
    for (int i = 0; i < value->count; i++) {
        const char *text = value->texts[i];
        if (*text != '"' || strlen(text) > LONGEST_OPTION || strchr(text, '\\'))
            return false;
        if (text[1] == '"' || strstr(text, "\" ") || strstr(text, " \"") || strstr(text, ".\""))
            return false; /* the answer's edges would not show where it ends */
    }
    return true;
}

/* Each option as it is, and with a capital, less its quotation marks. */
static const shape *spell_options(const shape *value, arena *arena) {
    shape *words = arena_alloc(arena, 1, sizeof *words);
    const char **texts = arena_alloc(arena, (size_t)2 * value->count, sizeof *texts);
    char *text = arena_alloc(arena, (size_t)2 * value->count, LONGEST_OPTION);
    if (arena->failed)
        return NULL;
    for (int i = 0; i < 2 * value->count; i++, text += LONGEST_OPTION) {
        const char *option = value->texts[i / 2];
        snprintf(text, LONGEST_OPTION, "%.*s", (int)strlen(option) - 2, option + 1);
        texts[i] = text;
        if (i % 2)
            *text = (char)toupper((uint8_t)*text);
    }
    *words = (shape){SHAPE_LITERAL, 2 * value->count, .texts = texts};
    shape_sort_texts(words);
    return words;
}

/* "has_dog" and "hasDog" both give "has dog". */
static char *write_name(char *end, const char *name) {
    for (const char *at = name; *at; at++) {
        bool starts_word = at > name && isupper((uint8_t)*at) && islower((uint8_t)at[-1]);
        if (starts_word)
            *end++ = ' ';
        *end++ = (char)(*at == '_' ? ' ' : starts_word ? tolower((uint8_t)*at) : *at);
    }
    return end;
}

static const char *write_request(const shape *value, const char *name, const char *meaning,
                                 arena *arena) {
    char *request =
        arena_alloc(arena, 3 * LONGEST_SUBJECT + (value->count + 1) * LONGEST_OPTION, 1);
    if (!request)
        return NULL;
    char *end = request;
    if (meaning && *meaning && strlen(meaning) <= LONGEST_SUBJECT)
        end = put_text(end, meaning);
    else if (name && strlen(name) <= LONGEST_SUBJECT)
        end = write_name(end, name);
    if (end > request)
        end = put_text(end, strchr(".?", end[-1]) ? " " : "? ");
    if (value->kind == SHAPE_NUMBER || is_boolean(value)) {
        put_text(end, is_boolean(value) ? "Answer yes or no." : "Answer with a number.");
        return request;
    }
    end = put_text(end, "Choose from: ");
    for (int i = 0; i < value->count; i++) {
        end = put_text(end, value->texts[i] + 1) - 1;
        end = put_text(end, i + 1 < value->count ? ", " : ".");
    }
    return request;
}

const member_question *member_question_new(const shape *value, const char *name,
                                           const char *meaning, arena *arena) {
    static const char *SPACES[] = {" "}, *ENDS[] = {"\n", ".\n"};
    static const char *VERDICTS[] = {"No", "Yes", "no", "yes"};
    static const shape SPACE = {SHAPE_LITERAL, COUNT_OF(SPACES), .texts = SPACES};
    static const shape END = {SHAPE_LITERAL, COUNT_OF(ENDS), .texts = ENDS};
    static const shape VERDICT = {SHAPE_LITERAL, COUNT_OF(VERDICTS), .texts = VERDICTS};
    bool is_count = value->kind == SHAPE_NUMBER && value->decimals == 0;
    if (!is_count && !is_boolean(value) && !is_choice_of_words(value))
        return NULL;
    member_question *question = arena_alloc(arena, 1, sizeof *question);
    shape *shapes = arena_alloc(arena, 2, sizeof *shapes); /* the reply, and the number in it */
    const shape **parts = arena_alloc(arena, 3, sizeof(void *));
    if (arena->failed)
        return NULL;
    shapes[0] = (shape){SHAPE_SEQUENCE, 3, .parts = parts};
    shapes[1] = *value;
    parts[0] = &SPACE;
    parts[1] = is_boolean(value) ? &VERDICT : &shapes[1];
    if (is_choice_of_words(value))
        parts[1] = spell_options(value, arena);
    parts[2] = &END;
    question->value = value;
    question->reply.shape = shapes;
    question->reply.request = write_request(value, name, meaning, arena);
    return arena->failed ? NULL : question;
}

/* From an answer in words, such as "Yes.", to the value's JSON. */
static const char *as_json(const shape *value, const char *answer, arena *arena) {
    size_t length = strlen(answer);
    length -= answer[length - 1] == '.';
    if (is_boolean(value))
        return value->texts[toupper((uint8_t)*answer) == 'Y'];
    if (value->kind == SHAPE_NUMBER) {
        char *digits = arena_alloc(arena, length + 1, 1);
        if (digits)
            snprintf(digits, length + 1, "%s", answer);
        return digits;
    }
    int found = 0;
    for (int i = 0; i < value->count; i++) {
        const char *option = value->texts[i] + 1;
        if (strlen(option) == length + 1 && strncasecmp(option, answer, length) == 0)
            found = i;
    }
    return value->texts[found];
}

static bool ask(const chat_spec *chat, const machine *machine, generation_task task,
                const member_question *question, shape *answer, arena *arena) {
    caption_options options = *task.options;
    options.listener = NULL;
    options.talk.schema = &question->reply;
    options.talk.max_tokens = 2 * LONGEST_OPTION;
    task.options = &options;
    generate(chat, machine, &task, 1);
    if (!task.result)
        return false;
    const char **texts = arena_alloc(arena, 1, sizeof *texts);
    bool is_whole = strcmp(caption_result_ending(task.result)->reason, "end") == 0;
    if (texts && is_whole)
        texts[0] = as_json(question->value, caption_result_sentence(task.result, 0)->text, arena);
    caption_result_free(task.result);
    *answer = (shape){SHAPE_LITERAL, 1, .texts = texts};
    if (!is_whole)
        return FAIL(task.error, CAPTION_BAD_OPTION, "the conversation leaves no room for JSON");
    if (arena->failed)
        return OUT_OF_MEMORY(task.error);
    return true;
}

const shape *answer_member_questions(const chat_spec *chat, const machine *machine,
                                     const generation_task *task, arena *arena) {
    const json_schema *schema = task->options->talk.schema;
    int count = task->message.count;
    shape *answers = arena_alloc(arena, schema->question_count, sizeof *answers);
    prompt_chunk *chunks = arena_alloc(arena, count, sizeof *chunks);
    if (arena->failed) {
        (void)OUT_OF_MEMORY(task->error);
        return NULL;
    }
    generation_task own = *task;
    own.message.chunks = memcpy(chunks, task->message.chunks, count * sizeof *chunks);
    own.message.mapped = NULL;
    caption_cache *own_cache = NULL; /* the questions share all of the prompt but its end */
    if (!own.message.cache)
        own.message.cache = own_cache = caption_cache_new(SHARED_PROMPT_BYTES, NULL);
    bool is_answered = true;
    for (int i = 0; is_answered && i < schema->question_count; i++) {
        chunks[count - 1].text = schema->questions[i]->reply.request;
        is_answered = ask(chat, machine, own, schema->questions[i], &answers[i], arena);
    }
    caption_cache_free(own_cache);
    return is_answered ? answers : NULL;
}
