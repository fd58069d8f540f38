/* Ollama's /api/generate and /api/chat, and the lists that its clients ask for first. */
#include "serve/conversation.h"
#include "serve/protocol.h"

#include <inttypes.h>

static bool read_messages(request *request, const cJSON *messages, refusal *refusal) {
    const cJSON *body = request->document, *format = json_member(body, "format");
    conversation conversation = {
        messages, json_text(body, "system"),
        .wants_json = cJSON_IsObject(format) || (cJSON_IsString(format) && *format->valuestring),
        .schema = json_member(format, "properties") ? format : NULL,
        .most_tokens = json_member(json_member(body, "options"), "num_predict")};
    request->is_streamed = !cJSON_IsFalse(json_member(body, "stream"));
    return conversation_read(request, &conversation, refusal);
}

/* An empty request is how these clients have a model loaded. */
static bool read_chat(request *request, const incoming *incoming, refusal *refusal) {
    if (!request_parse_json(request, incoming->body, incoming->size, refusal))
        return false;
    const cJSON *messages = json_member(request->document, "messages");
    if (messages && !cJSON_IsArray(messages) && !cJSON_IsNull(messages))
        return refuse(refusal, 400, "\"messages\" must be a list");
    if (request->model && cJSON_GetArraySize(messages) == 0)
        return true;
    return read_messages(request, messages, refusal);
}

static bool read_generate(request *request, const incoming *incoming, refusal *refusal) {
    if (!request_parse_json(request, incoming->body, incoming->size, refusal))
        return false;
    const char *prompt = json_text(request->document, "prompt");
    cJSON *images = cJSON_GetObjectItemCaseSensitive(request->document, "images");
    if (request->model && !(prompt && *prompt) && cJSON_GetArraySize(images) == 0)
        return true;
    cJSON *messages = cJSON_CreateArray(), *message = add_item(messages);
    cJSON_AddStringToObject(message, "role", "user");
    cJSON_AddStringToObject(message, "content", prompt ? prompt : "");
    cJSON_AddItemReferenceToObject(message, "images", images);
    bool is_read = read_messages(request, messages, refusal);
    cJSON_Delete(messages);
    return is_read;
}

static void add_time(cJSON *object, const char *key, time_t time) {
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&time, &(struct tm){0}));
    json_add_text(object, key, text);
}

static cJSON *line_of(const reply *reply, bool is_chat, const char *text, bool is_done) {
    cJSON *line = cJSON_CreateObject();
    json_add_text(line, "model", reply->model);
    add_time(line, "created_at", time(NULL));
    if (is_chat) {
        cJSON *message = cJSON_AddObjectToObject(line, "message");
        json_add_text(message, "role", "assistant");
        json_add_text(message, "content", text);
    } else {
        json_add_text(line, "response", text);
    }
    cJSON_AddBoolToObject(line, "done", is_done);
    if (!is_done)
        return line;
    const char *reason = reply->is_cut ? "length" : "stop";
    double nanoseconds = (double)(int64_t)(reply->seconds * 1e9);
    json_add_text(line, "done_reason", reply->record ? reason : "load");
    cJSON_AddNumberToObject(line, "total_duration", nanoseconds);
    cJSON_AddNumberToObject(line, "prompt_eval_count", 0);
    cJSON_AddNumberToObject(line, "eval_count", reply->word_count);
    cJSON_AddNumberToObject(line, "eval_duration", nanoseconds);
    return line;
}

static cJSON *whole_generation(const reply *reply) {
    return line_of(reply, false, reply->text, true);
}

static void send_generated(FILE *stream, reply *reply, const char *text) {
    send_line(stream, line_of(reply, false, text, false));
}

static void end_generation(FILE *stream, reply *reply) {
    send_line(stream, line_of(reply, false, "", true));
}

const protocol OLLAMA_GENERATE = {
    .read = read_generate,
    .whole = whole_generation,
    .error = plain_error,
    .stream_type = "application/x-ndjson",
    .piece = send_generated,
    .end = end_generation,
    .fail = fail_in_line,
};

static cJSON *whole_chat(const reply *reply) {
    return line_of(reply, true, reply->text, true);
}

static void send_chatted(FILE *stream, reply *reply, const char *text) {
    send_line(stream, line_of(reply, true, text, false));
}

static void end_chat(FILE *stream, reply *reply) {
    send_line(stream, line_of(reply, true, "", true));
}

const protocol OLLAMA_CHAT = {
    .read = read_chat,
    .whole = whole_chat,
    .error = plain_error,
    .stream_type = "application/x-ndjson",
    .piece = send_chatted,
    .end = end_chat,
    .fail = fail_in_line,
};

static void describe_model(cJSON *entry, const served_model *model) {
    add_time(entry, "modified_at", model->modified);
    cJSON_AddItemToObject(entry, "details",
                          cJSON_Parse("{\"format\": \"cap\", \"family\": \"caption\","
                                      "\"families\": [\"caption\"]}"));
}

static cJSON *list_models(catalogue *catalogue, bool only_open) {
    cJSON *body = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(body, "models");
    for (int i = 0; i < catalogue->count; i++) {
        const served_model *model = &catalogue->models[i];
        if (only_open && !model->model)
            continue;
        cJSON *entry = add_item(list);
        SCOPED char *digest = format("%016" PRIx64, model->checksum);
        json_add_text(entry, "name", model->name);
        json_add_text(entry, "model", model->name);
        cJSON_AddNumberToObject(entry, "size", (double)model->bytes);
        json_add_text(entry, "digest", digest);
        describe_model(entry, model);
    }
    return body;
}

cJSON *ollama_tags(catalogue *catalogue, const incoming *incoming, refusal *refusal) {
    (void)incoming, (void)refusal;
    return list_models(catalogue, false);
}

cJSON *ollama_running(catalogue *catalogue, const incoming *incoming, refusal *refusal) {
    (void)incoming, (void)refusal;
    return list_models(catalogue, true);
}

cJSON *ollama_show(catalogue *catalogue, const incoming *incoming, refusal *refusal) {
    request request = {0};
    const served_model *model = NULL;
    if (request_parse_json(&request, incoming->body, incoming->size, refusal))
        model = catalogue_find(catalogue, request.model, refusal);
    request_free(&request);
    if (!model)
        return NULL;
    cJSON *body =
        cJSON_Parse("{\"capabilities\": [\"completion\", \"vision\"], \"model_info\": {}}");
    describe_model(body, model);
    return body;
}

cJSON *ollama_version(catalogue *catalogue, const incoming *incoming, refusal *refusal) {
    (void)catalogue, (void)incoming, (void)refusal;
    return cJSON_Parse("{\"version\": \"" CAPTION_VERSION "\"}");
}
