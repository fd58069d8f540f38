#include "pipeline/message.h"

#include "generate/generate.h"

#include <string.h>

/* Those that are not empty, with a space between. NULL if memory runs out. */
static const char *join_texts(const char *const *texts, int count, arena *arena) {
    size_t size = 1;
    for (int i = 0; i < count; i++)
        size += texts[i] ? strlen(texts[i]) + 1 : 0;
    char *joined = arena_alloc(arena, size, 1), *end = joined;
    for (int i = 0; joined && i < count; i++) {
        if (!texts[i] || !*texts[i])
            continue;
        if (end > joined)
            *end++ = ' ';
        end = stpcpy(end, texts[i]);
    }
    return joined;
}

bool compose_message(picture *picture, const char *note, chat_message *message) {
    const attempt *language = &picture->language;
    const char *texts[] = {language->options->context, note,
                           request_for(language->context->model->chat, language->options)};
    const char *text = join_texts(texts, COUNT_OF(texts), &picture->arena);
    prompt_chunk *chunks = arena_alloc(&picture->arena, 2, sizeof *chunks);
    if (picture->arena.failed)
        return OUT_OF_MEMORY(picture->error);
    chunks[0].picture = &picture->views;
    chunks[1].text = text;
    *message = (chat_message){chunks, 2, &picture->views};
    return true;
}
