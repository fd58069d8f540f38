#include "serve/protocol.h"

cJSON *plain_error(const refusal *refusal) {
    cJSON *body = cJSON_CreateObject();
    json_add_text(body, "error", refusal->message);
    return body;
}

cJSON *openai_error(const refusal *refusal) {
    cJSON *body = cJSON_CreateObject(), *error = cJSON_AddObjectToObject(body, "error");
    const char *type = "invalid_request_error";
    if (refusal->status >= 500)
        type = "server_error";
    else if (refusal->status == 429)
        type = "rate_limit_error";
    json_add_text(error, "message", refusal->message);
    json_add_text(error, "type", type);
    cJSON_AddNullToObject(error, "param");
    if (refusal->status == 401)
        json_add_text(error, "code", "invalid_api_key");
    else
        cJSON_AddNullToObject(error, "code");
    return body;
}

void send_line(buffer *stream, cJSON *value) {
    SCOPED char *text = must(cJSON_PrintUnformatted(value));
    buffer_put(stream, text);
    buffer_put(stream, "\n");
    cJSON_Delete(value);
}

void send_event(buffer *stream, const char *name, cJSON *value) {
    SCOPED char *start = name ? format("event: %s\ndata: ", name) : format("data: ");
    buffer_put(stream, start);
    send_line(stream, value);
    buffer_put(stream, "\n");
}

void fail_in_line(buffer *stream, reply *reply, const refusal *refusal) {
    (void)reply;
    send_line(stream, plain_error(refusal));
}

cJSON *add_item(cJSON *list) {
    cJSON *item = cJSON_CreateObject();
    cJSON_AddItemToArray(list, item);
    return item;
}
