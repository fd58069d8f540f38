/* What a chat request demands of its reply: a length, a form, or a call of a function. */
#ifndef DEMANDS_H
#define DEMANDS_H

#include "serve/request.h"

/* Reads "stop" and the limit of tokens, whose name differs by protocol, from this object. */
bool read_limits(request *request, const cJSON *object, const char *limit_name, refusal *refusal);
/* Asks for JSON. With no schema, or one that allows any object, its members are ours to choose. */
void demand_json(chat *chat, const cJSON *schema);
/* Reads OpenAI's {"type": "json_schema", ...} and its like. */
bool read_format(chat *chat, const cJSON *format, refusal *refusal);
/* Reads the body's "tools" and "tool_choice". No function is called unless it must be. */
bool read_tools(request *request, refusal *refusal);
/* Refuses a body that turns on one of these members. NULL follows the last. */
bool check_supported(const request *request, const char *const *names, refusal *refusal);

#endif
