#include "pipeline/drafts.h"

#include "generate/generate.h"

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
    tags_finish(&picture->tags, evidence.found, task->options);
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

enum { MESSAGE_CHUNKS = 2 };

static generation_task ask_about(picture *picture, prompt_chunk chunks[MESSAGE_CHUNKS]) {
    attempt *language = &picture->language;
    const caption_model *model = language->context->model;
    language->kind =
        kind_of_picture(&model->probes, language->context->machine.kernels, language->grid, NULL);
    /* The quick model is the surer of the two about what kind of picture it is. */
    const char *opening = picture->quick.kind.name;
    if (!*opening)
        opening = language->kind.name;
    chunks[0] = (prompt_chunk){.picture = &picture->views};
    chunks[1] = (prompt_chunk){.text = request_for(model->chat, language->options)};
    chat_message message = {chunks, MESSAGE_CHUNKS, &picture->views};
    return (generation_task){message, language->options, opening, .error = picture->error};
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
        generation_task tasks[MOST_PICTURES];
        prompt_chunk chunks[MOST_PICTURES][MESSAGE_CHUNKS];
        for (int i = 0; i < size; i++)
            tasks[i] = ask_about(&pictures[places[i]], chunks[i]);
        generate(context->model->chat, &context->machine, tasks, size);
        for (int i = 0; i < size; i++)
            pictures[places[i]].language.result = tasks[i].result;
    }
}
