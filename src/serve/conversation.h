/* Finds the picture and the prompt in a chat. OpenAI's two protocols and Ollama's differ here only
 * in names. */
#ifndef CONVERSATION_H
#define CONVERSATION_H

#include "serve/request.h"

typedef struct {
    const cJSON *messages;
    const char *system; /* given beside the messages, or NULL */
    bool wants_json;
    const cJSON *schema; /* or NULL */
    const cJSON *most_tokens;
} conversation;

/* Takes the latest picture, and the user's latest words. */
bool conversation_read(request *request, const conversation *conversation, refusal *refusal);
/* Reads OpenAI's {"type": "json_schema", ...} and its like. */
void conversation_set_format(conversation *conversation, const cJSON *format);

#endif
