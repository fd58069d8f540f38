#include "pipeline/drafts.h"

#include "generate/generate.h"
#include "pipeline/checks.h"
#include "pipeline/message.h"
#include "pipeline/print.h"
#include "pipeline/quoting.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Takes one context out of `contexts`, wherever it stands, and lists those places. Returns how
 * many there were, which is 0 once all are taken. */
static int take_group(caption_context **contexts, int count, caption_context **shared,
                      int *places) {
    int size = 0;
    for (int i = 0; i < count; i++) {
        if (!contexts[i] || (size > 0 && contexts[i] != *shared))
            continue;
        *shared = contexts[i];
        contexts[i] = NULL;
        places[size++] = i;
    }
    return size;
}

static void gather_tags(const language *language, const word_prediction *prediction, void *tags) {
    tags_add_words(tags, language, prediction);
}

static void take_search(picture *picture, const beam_task *task) {
    attempt *quick = &picture->quick;
    quick->result = task->result;
    if (!task->result)
        return;
    search_evidence evidence = {caption_result_sentence(task->result, 0)->confidence, NULL};
    if (task->options->given.count > 0)
        evidence.confidence =
            1; /* unlikely words that the caller gave say nothing of the picture */
    if (task->found.slot_count > 0)
        evidence.found = &task->found;
    bool has_text_tower = quick->context->model->text_tower != NULL;
    tags_finish(&picture->tags, evidence.found, has_text_tower, task->options);
    quick->kind = kind_of_picture(&quick->context->model->probes, quick->context->machine.kernels,
                                  quick->grid, &evidence);
}

void draft_quickly(picture *pictures, const caption_options *const *options, int count) {
    caption_context *contexts[MOST_PICTURES] = {0}, *context = NULL;
    for (int i = 0; i < count; i++)
        if (options[i])
            contexts[i] = pictures[i].quick.context;
    while (true) {
        int places[MOST_PICTURES];
        int size = take_group(contexts, count, &context, places);
        if (size == 0)
            return;
        beam_task tasks[MOST_PICTURES];
        for (int i = 0; i < size; i++) {
            picture *picture = &pictures[places[i]];
            picture->tags.count = 0;
            picture->target.matcher = NULL; /* so that the new tags are weighed too */
            tasks[i] = (beam_task){picture->quick.grid, options[places[i]], gather_tags,
                                   &picture->tags, .error = picture->error};
        }
        beam_search_tasks(context->search, tasks, size);
        for (int i = 0; i < size; i++)
            take_search(&pictures[places[i]], &tasks[i]);
    }
}

static bool has_its_views(const picture *picture) {
    const caption_options *options = picture->language.options;
    bool lacks_region = options->cell_bias && picture->views.crop[2] == 0;
    bool lacks_tiles = options->tiles > 1 && picture->views.tiles.rows == 0;
    if (lacks_region || lacks_tiles)
        return FAIL(picture->error, CAPTION_BAD_OPTION,
                    "a language model needs the photo for a region or tiles, and this grid has "
                    "neither");
    return true;
}

enum { HINT_TAGS = 3, MOST_TASKS = MOST_PICTURES * MOST_DRAFTS };
static const float LEAST_HINTED = 0.2f;

/* What one generation task points to. */
typedef struct {
    caption_options options; /* they borrow from the attempt's, and are not freed */
    picture *picture;
    caption_result **result;
} request;

/* Leaves the text empty if no tag is likely. */
static void write_hint(const tag_list *tags, char *text, size_t size) {
    for (int i = 0; i < MIN(tags->count, HINT_TAGS); i++) {
        if (tags->tags[i].probability < LEAST_HINTED)
            break;
        size_t length = strlen(text);
        snprintf(text + length, size - length, "%s%s",
                 i ? ", " : "The image may show: ", tags->tags[i].text);
    }
    size_t length = strlen(text);
    if (length > 0)
        snprintf(text + length, size - length, ".");
}

static generation_task ask_about(picture *picture, const char *hint, const char *opening,
                                 request *request) {
    const attempt *language = &picture->language;
    request->picture = picture;
    request->options = *language->options;
    if (is_drafted(picture))
        request->options.listener = NULL;
    generation_task task = {
        .options = &request->options, .opening = opening, .error = picture->error};
    if (picture->quick.result)
        task.likely = caption_result_sentence(picture->quick.result, 0)->text;
    task.shows_no_text = shows_no_text(picture);
    compose_message(picture, hint, &task.message);
    return task;
}

/* The model only reads the kind's name, which gives those words their maps. */
static generation_task name_kind(picture *picture, request *request) {
    generation_task task = ask_about(picture, "", "", request);
    request->options.given =
        (given_words){.word_count = 1, .text = kind_name(picture), .is_whole_sentence = true};
    request->result = &picture->drafts[0];
    return task;
}

/* Where there is a quick caption to compare with, a plain draft and one that is told what the quick
 * model found. Otherwise one text, as also for print, where a match favours words that sound like
 * the picture's over a description of it. Returns how many. */
static int plan_drafts(picture *picture, request *requests, generation_task *tasks) {
    attempt *language = &picture->language;
    if (is_told_by_title(picture)) {
        tasks[0] = name_kind(picture, &requests[0]);
        return 1;
    }
    const char *opening = picture->quick.kind.name;
    if (!picture->quick.is_checked || is_print(opening)) {
        const char *print = print_to_show(picture);
        requests[0].result = is_drafted(picture) ? &picture->drafts[0] : &language->result;
        tasks[0] = ask_about(picture, print ? note_on_print(picture, print) : "",
                             kind_name(picture), &requests[0]);
        tasks[0].print = print;
        return 1;
    }
    char hint[(HINT_TAGS + 1) * (LONGEST_WORD + 2)] = "";
    write_hint(&picture->tags, hint, sizeof hint);
    requests[0].result = &picture->drafts[0];
    tasks[0] = ask_about(picture, "", "", &requests[0]);
    if (!*hint && !*opening)
        return 1;
    requests[1].result = &picture->drafts[1];
    tasks[1] = ask_about(picture, hint, opening, &requests[1]);
    return 2;
}

static void draft_group(caption_context *context, picture *pictures, const int *places, int size) {
    request *requests = calloc(MOST_TASKS, sizeof *requests);
    if (!requests) {
        for (int i = 0; i < size; i++)
            (void)OUT_OF_MEMORY(pictures[places[i]].error);
        return;
    }
    generation_task tasks[MOST_TASKS];
    int count = 0;
    for (int i = 0; i < size; i++)
        count += plan_drafts(&pictures[places[i]], requests + count, tasks + count);
    generate(context->model->chat, &context->machine, tasks, count);
    for (int i = 0; i < count; i++) {
        *requests[i].result = tasks[i].result;
        if (tasks[i].result)
            place_maps(requests[i].picture, tasks[i].result);
    }
    free(requests);
}

void draft_with_language_model(picture *pictures, int count) {
    caption_context *contexts[MOST_PICTURES] = {0}, *context = NULL;
    for (int i = 0; i < count; i++) {
        if (has_failed(&pictures[i]) || !pictures[i].language.context)
            continue;
        if (has_its_views(&pictures[i]))
            contexts[i] = pictures[i].language.context;
    }
    while (true) {
        int places[MOST_PICTURES];
        int size = take_group(contexts, count, &context, places);
        if (size == 0)
            return;
        draft_group(context, pictures, places, size);
    }
}
