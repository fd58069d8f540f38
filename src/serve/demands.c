#include "serve/demands.h"

#include <math.h>
#include <string.h>

enum { MOST_TOKENS_ASKED = 1000000 }; /* more than any model holds */

static bool read_stops(request *request, const cJSON *stop, refusal *refusal) {
    if (!stop || cJSON_IsNull(stop))
        return true;
    if (!cJSON_IsArray(stop))
        return request_add_stop(request, cJSON_GetStringValue(stop), refusal);
    const cJSON *item;
    cJSON_ArrayForEach(item, stop) {
        if (!request_add_stop(request, cJSON_GetStringValue(item), refusal))
            return false;
    }
    return true;
}

bool read_limits(request *request, const cJSON *object, const char *limit_name, refusal *refusal) {
    const cJSON *limit = json_member(object, limit_name);
    if (limit && !cJSON_IsNumber(limit) && !cJSON_IsNull(limit))
        return refuse(refusal, 400, "\"%s\" must be a number", limit_name);
    if (cJSON_GetNumberValue(limit) >= 1) /* clients send 0 or -1 for no limit */
        request->chat.most_tokens = (int)fmin(cJSON_GetNumberValue(limit), MOST_TOKENS_ASKED);
    return read_stops(request, json_member(object, "stop"), refusal);
}

static bool allows_any_object(const cJSON *schema) {
    const char *type = json_text(schema, "type");
    int harmless = type && strcmp(type, "object") == 0;
    harmless += cJSON_IsTrue(json_member(schema, "additionalProperties"));
    return cJSON_GetArraySize(schema) == harmless;
}

void demand_json(chat *chat, const cJSON *schema) {
    chat->wants_json = true;
    chat->schema = allows_any_object(schema) ? NULL : schema;
}

bool read_format(chat *chat, const cJSON *format, refusal *refusal) {
    const char *type = json_text(format, "type");
    if (!format || cJSON_IsNull(format) || (type && strcmp(type, "text") == 0))
        return true;
    if (!type || strncmp(type, "json", 4) != 0)
        return refuse(refusal, 400,
                      "the format's \"type\" must be text, json_object or json_schema");
    const cJSON *named = json_member(format, "json_schema");
    const cJSON *schema = json_member(named ? named : format, "schema");
    if (schema && !cJSON_IsObject(schema) && !cJSON_IsNull(schema))
        return refuse(refusal, 400, "the format's \"schema\" must be an object");
    demand_json(chat, schema);
    return true;
}

/* Chat completions put a function's members one level further down than Responses do. */
static const cJSON *function_of(const cJSON *tool) {
    const cJSON *function = json_member(tool, "function");
    return function ? function : tool;
}

static const cJSON *find_function(const cJSON *tools, const char *name) {
    const cJSON *tool;
    cJSON_ArrayForEach(tool, tools) {
        const char *own = json_text(function_of(tool), "name"), *type = json_text(tool, "type");
        if (own && name && strcmp(own, name) == 0 && (!type || strcmp(type, "function") == 0))
            return function_of(tool);
    }
    return NULL;
}

bool read_tools(request *request, refusal *refusal) {
    const cJSON *tools = json_member(request->document, "tools");
    const cJSON *choice = json_member(request->document, "tool_choice");
    const char *mode = cJSON_GetStringValue(choice);
    if (!choice || cJSON_IsNull(choice))
        return true;
    if (mode && (strcmp(mode, "auto") == 0 || strcmp(mode, "none") == 0))
        return true;
    if (mode && strcmp(mode, "required") == 0 && cJSON_GetArraySize(tools) == 1)
        choice = tools->child;
    const cJSON *function = find_function(tools, json_text(function_of(choice), "name"));
    if (!function)
        return refuse(refusal, 400,
                      "\"tool_choice\" must name one function of \"tools\", since these models "
                      "cannot choose among tools");
    cJSON *parameters = cJSON_GetObjectItemCaseSensitive(function, "parameters");
    if (!cJSON_IsObject(parameters))
        parameters = cJSON_AddObjectToObject(request->document, "no parameters");
    if (!json_member(parameters, "type")) /* arguments are always an object */
        cJSON_AddStringToObject(parameters, "type", "object");
    request->chat.tool = json_text(function, "name");
    request->chat.schema = parameters;
    return true;
}

static bool is_on(const cJSON *value) {
    if (cJSON_IsString(value))
        return *value->valuestring && strcmp(value->valuestring, "auto") != 0 &&
               strcmp(value->valuestring, "none") != 0;
    return cJSON_IsTrue(value) || cJSON_GetNumberValue(value) > 0 || cJSON_GetArraySize(value) > 0;
}

bool check_supported(const request *request, const char *const *names, refusal *refusal) {
    for (; *names; names++)
        if (is_on(json_member(request->document, *names)))
            return refuse(refusal, 400, "\"%s\" is not supported", *names);
    return true;
}
