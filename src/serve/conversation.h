/* Reads a chat's messages. OpenAI's two protocols and Ollama's differ here only in names. */
#ifndef CONVERSATION_H
#define CONVERSATION_H

#include "serve/request.h"

/* `messages` is a list, or the user's one text. `system` is given beside them, or is NULL. */
bool conversation_read(request *request, const cJSON *messages, const char *system,
                       refusal *refusal);
bool is_blank(const char *text);

#endif
