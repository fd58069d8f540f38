/* Turns a conversation of texts and pictures into the embeddings that a language model reads. */
#ifndef PROMPT_H
#define PROMPT_H

#include "generate/cache.h"
#include "generate/chat.h"
#include "generate/views.h"

/* Exactly one of the first two is set. A text is UTF-8. */
typedef struct {
    const char *text;
    const picture_views *picture;
    caption_role role; /* a conversation starts and ends with the user */
} prompt_chunk;

typedef struct {
    const prompt_chunk *chunks;
    int count;
    const picture_views *mapped; /* the picture among them that heatmaps are drawn on, or NULL */
    caption_cache *cache;        /* or NULL */
    cache_key model_key;
    caption_batcher *batcher; /* or NULL */
} chat_message;

typedef struct {
    int count;
    float *embeddings; /* [count][width] */
    int *tokens;       /* [count], with NO_TOKEN for a part of a picture */
    int *cells;        /* [count]: the mapped picture's image token that each lies in, or -1 */
    const caption_grid *grid; /* of its last picture, or NULL */
    const float *grid_tokens; /* what the connector made of that */
} chat_prompt;

/* The message in the model's template, and then `lead` as the start of the reply. It leaves the
 * model room for at least one token. An `earlier` prompt, if it is not NULL and has the same
 * picture, saves work. */
bool chat_prompt_new(chat_prompt *prompt, const chat_spec *chat, const machine *machine,
                     const chat_message *message, const char *lead, const chat_prompt *earlier,
                     arena *arena, caption_error *error);

#endif
