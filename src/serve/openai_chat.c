/* OpenAI's POST /v1/chat/completions and GET /v1/models. */
#include "serve/conversation.h"
#include "serve/demands.h"
#include "serve/protocol.h"

#include <string.h>

static bool read_chat(request *request, const incoming *incoming, refusal *refusal) {
    static const char *const UNSUPPORTED[] = {"logprobs", "top_logprobs",  "logit_bias",
                                              "audio",    "function_call", NULL};
    if (!request_parse_json(request, incoming->body, incoming->size, refusal))
        return false;
    const cJSON *body = request->document, *messages = json_member(body, "messages");
    if (!cJSON_IsArray(messages))
        return refuse(refusal, 400, "\"messages\" must be a list");
    if (json_number(body, "n") > 1)
        return refuse(refusal, 400, "\"n\" must be 1; POST /caption?top=N gives several captions");
    const char *limit = "max_completion_tokens";
    if (!cJSON_IsNumber(json_member(body, limit)))
        limit = "max_tokens";
    request->is_streamed = cJSON_IsTrue(json_member(body, "stream"));
    request->chat.wants_usage =
        cJSON_IsTrue(json_member(json_member(body, "stream_options"), "include_usage"));
    return check_supported(request, UNSUPPORTED, refusal) &&
           read_limits(request, body, limit, refusal) &&
           read_format(&request->chat, json_member(body, "response_format"), refusal) &&
           read_tools(request, refusal) && conversation_read(request, messages, NULL, refusal);
}

static const char *finish_reason(const reply *reply) {
    if (reply->is_cut)
        return "length";
    return reply->request->chat.tool ? "tool_calls" : "stop";
}

static cJSON *envelope(const reply *reply, const char *kind) {
    cJSON *body = cJSON_CreateObject();
    SCOPED char *id = format("chatcmpl-%s", reply->id);
    json_add_text(body, "id", id);
    json_add_text(body, "object", kind);
    cJSON_AddNumberToObject(body, "created", (double)reply->created);
    json_add_text(body, "model", reply->model);
    cJSON_AddArrayToObject(body, "choices");
    return body;
}

/* Gives the choice's message, to be filled. */
static cJSON *add_choice(cJSON *body, const char *key, const reply *finished) {
    cJSON *choice = add_item(cJSON_GetObjectItem(body, "choices"));
    cJSON_AddNumberToObject(choice, "index", 0);
    if (finished)
        json_add_text(choice, "finish_reason", finish_reason(finished));
    else
        cJSON_AddNullToObject(choice, "finish_reason");
    return cJSON_AddObjectToObject(choice, key);
}

static void add_usage(cJSON *body, const reply *reply) {
    cJSON *usage = cJSON_AddObjectToObject(body, "usage");
    const token_counts *tokens = &reply->tokens;
    cJSON_AddNumberToObject(usage, "prompt_tokens", tokens->prompt);
    cJSON_AddNumberToObject(usage, "completion_tokens", tokens->written);
    cJSON_AddNumberToObject(usage, "total_tokens", tokens->prompt + tokens->written);
    cJSON_AddNumberToObject(cJSON_AddObjectToObject(usage, "prompt_tokens_details"),
                            "cached_tokens", tokens->cached);
}

/* The text is a forced call's arguments, which come in one piece, or else the content. */
static void add_text(cJSON *message, const reply *reply, const char *text) {
    if (!reply->request->chat.tool) {
        json_add_text(message, "content", text);
        return;
    }
    cJSON_AddNullToObject(message, "content");
    cJSON *call = add_item(cJSON_AddArrayToObject(message, "tool_calls"));
    SCOPED char *id = format("call_%s", reply->id);
    if (reply->request->is_streamed)
        cJSON_AddNumberToObject(call, "index", 0);
    json_add_text(call, "id", id);
    json_add_text(call, "type", "function");
    cJSON *function = cJSON_AddObjectToObject(call, "function");
    json_add_text(function, "name", reply->request->chat.tool);
    json_add_text(function, "arguments", text);
}

static cJSON *whole_completion(const reply *reply) {
    cJSON *body = envelope(reply, "chat.completion"), *message = add_choice(body, "message", reply);
    json_add_text(message, "role", "assistant");
    add_text(message, reply, reply->text);
    add_usage(body, reply);
    return body;
}

static void send_delta(buffer *stream, reply *reply, const char *text) {
    cJSON *chunk = envelope(reply, "chat.completion.chunk");
    cJSON *delta = add_choice(chunk, "delta", NULL);
    if (reply->events++ == 0)
        json_add_text(delta, "role", "assistant");
    add_text(delta, reply, text);
    send_event(stream, NULL, chunk);
}

static void end_chunks(buffer *stream, reply *reply) {
    cJSON *chunk = envelope(reply, "chat.completion.chunk");
    add_choice(chunk, "delta", reply);
    send_event(stream, NULL, chunk);
    if (reply->request->chat.wants_usage) {
        chunk = envelope(reply, "chat.completion.chunk");
        add_usage(chunk, reply);
        send_event(stream, NULL, chunk);
    }
    buffer_put(stream, "data: [DONE]\n\n");
}

static void fail_chunks(buffer *stream, reply *reply, const refusal *refusal) {
    (void)reply;
    send_event(stream, NULL, openai_error(refusal));
}

const protocol OPENAI_CHAT = {
    .read = read_chat,
    .whole = whole_completion,
    .error = openai_error,
    .stream_type = "text/event-stream",
    .piece = send_delta,
    .end = end_chunks,
    .fail = fail_chunks,
};

static cJSON *model_entry(const catalogue *catalogue, const served_model *model) {
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "id", model->name);
    json_add_text(entry, "object", "model");
    cJSON_AddNumberToObject(entry, "created", (double)model->modified);
    json_add_text(entry, "owned_by", "caption");
    cJSON_AddBoolToObject(entry, "default", model == catalogue->models);
    cJSON_AddBoolToObject(entry, "language_model", model->follows_prompts);
    return entry;
}

cJSON *openai_models(catalogue *catalogue, const incoming *incoming, refusal *refusal) {
    (void)incoming, (void)refusal;
    cJSON *body = cJSON_CreateObject();
    json_add_text(body, "object", "list");
    cJSON *list = cJSON_AddArrayToObject(body, "data");
    for (int i = 0; i < catalogue->count; i++)
        cJSON_AddItemToArray(list, model_entry(catalogue, &catalogue->models[i]));
    return body;
}

cJSON *openai_model(catalogue *catalogue, const incoming *incoming, refusal *refusal) {
    const char *name = incoming->path + strlen("/v1/models/");
    const served_model *model = catalogue_find(catalogue, name, refusal);
    return model ? model_entry(catalogue, model) : NULL;
}
