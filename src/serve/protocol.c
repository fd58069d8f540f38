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

void send_line(FILE *stream, cJSON *value) {
    json_print(stream, value);
    fputc('\n', stream);
    cJSON_Delete(value);
}

void send_event(FILE *stream, const char *name, cJSON *value) {
    if (name)
        fprintf(stream, "event: %s\n", name);
    fputs("data: ", stream);
    send_line(stream, value);
    fputc('\n', stream);
}

void fail_in_line(FILE *stream, reply *reply, const refusal *refusal) {
    (void)reply;
    send_line(stream, plain_error(refusal));
}

cJSON *add_item(cJSON *list) {
    cJSON *item = cJSON_CreateObject();
    cJSON_AddItemToArray(list, item);
    return item;
}
