/* Ollama's /api/generate and /api/chat, and the lists that its clients ask for first. */
#include "serve/conversation.h"
#include "serve/demands.h"
#include "serve/protocol.h"

#include <inttypes.h>

static bool read_messages(request *request, const cJSON *messages, refusal *refusal) {
    static const char *const UNSUPPORTED[] = {"suffix",  "template", "raw",
                                              "context", "logprobs", NULL};
    const cJSON *body = request->document, *format = json_member(body, "format");
    if (cJSON_IsObject(format) || !is_blank(cJSON_GetStringValue(format)))
        demand_json(&request->chat, format);
    request->is_streamed = !cJSON_IsFalse(json_member(body, "stream"));
    return check_supported(request, UNSUPPORTED, refusal) &&
           read_limits(request, json_member(body, "options"), "num_predict", refusal) &&
           conversation_read(request, messages, json_text(body, "system"), refusal);
}

/* An empty request is how these clients have a model loaded, or with no time to live, unloaded. */
static bool read_empty(request *request, refusal *refusal) {
    const cJSON *life = json_member(request->document, "keep_alive");
    double time = cJSON_GetNumberValue(life);
    if (!is_blank(cJSON_GetStringValue(life)))
        time = strtod(life->valuestring, NULL);
    if (time == 0)
        return refuse(refusal, 400,
                      "\"keep_alive\" cannot unload a model; it stays until the "
                      "server stops");
    request->only_loads = true;
    return true;
}

static bool read_chat(request *request, const incoming *incoming, refusal *refusal) {
    if (!request_parse_json(request, incoming->body, incoming->size, refusal))
        return false;
    const cJSON *messages = json_member(request->document, "messages");
    if (messages && !cJSON_IsArray(messages) && !cJSON_IsNull(messages))
        return refuse(refusal, 400, "\"messages\" must be a list");
    if (request->model && cJSON_GetArraySize(messages) == 0)
        return read_empty(request, refusal);
    return read_messages(request, messages, refusal);
}

static bool read_generate(request *request, const incoming *incoming, refusal *refusal) {
    if (!request_parse_json(request, incoming->body, incoming->size, refusal))
        return false;
    const char *prompt = json_text(request->document, "prompt");
    cJSON *images = cJSON_GetObjectItemCaseSensitive(request->document, "images");
    if (request->model && !(prompt && *prompt) && cJSON_GetArraySize(images) == 0)
        return read_empty(request, refusal);
    cJSON *messages = cJSON_CreateArray(), *message = add_item(messages);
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
    json_add_text(line, "done_reason", reply->request->only_loads ? "load" : reason);
    cJSON_AddNumberToObject(line, "total_duration", nanoseconds);
    cJSON_AddNumberToObject(line, "prompt_eval_count", reply->tokens.prompt);
    cJSON_AddNumberToObject(line, "eval_count", reply->tokens.written);
    cJSON_AddNumberToObject(line, "eval_duration", nanoseconds);
    return line;
}

static cJSON *whole_generation(const reply *reply) {
    return line_of(reply, false, reply->text, true);
}

static void send_generated(buffer *stream, reply *reply, const char *text) {
    send_line(stream, line_of(reply, false, text, false));
}

static void end_generation(buffer *stream, reply *reply) {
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

static void send_chatted(buffer *stream, reply *reply, const char *text) {
    send_line(stream, line_of(reply, true, text, false));
}

static void end_chat(buffer *stream, reply *reply) {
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

static const served_model *find_named(catalogue *catalogue, const incoming *incoming,
                                      refusal *refusal) {
    request request = {0};
    const served_model *model = NULL;
    if (request_parse_json(&request, incoming->body, incoming->size, refusal)) {
        const char *name = request.model;
        if (is_blank(name)) /* as older clients call it */
            name = json_text(request.document, "name");
        model = catalogue_find(catalogue, name, refusal);
    }
    request_free(&request);
    return model;
}

/* Nothing is downloaded. Clients pull a name that the list spells otherwise, as with ":latest". */
cJSON *ollama_pull(catalogue *catalogue, const incoming *incoming, refusal *refusal) {
    if (!find_named(catalogue, incoming, refusal))
        return NULL;
    return cJSON_Parse("{\"status\": \"success\"}");
}

cJSON *ollama_show(catalogue *catalogue, const incoming *incoming, refusal *refusal) {
    const served_model *model = find_named(catalogue, incoming, refusal);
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
