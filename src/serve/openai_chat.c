/* OpenAI's POST /v1/chat/completions and GET /v1/models. */
#include "serve/conversation.h"
#include "serve/protocol.h"

static bool read_chat(request *request, const incoming *incoming, refusal *refusal) {
    if (!request_parse_json(request, incoming->body, incoming->size, refusal))
        return false;
    const cJSON *body = request->document;
    conversation conversation = {json_member(body, "messages"),
                                 .most_tokens = json_member(body, "max_completion_tokens")};
    if (!cJSON_IsArray(conversation.messages))
        return refuse(refusal, 400, "\"messages\" must be a list");
    if (json_number(body, "n") > 1)
        return refuse(refusal, 400, "\"n\" must be 1; POST /caption?top=N gives several captions");
    if (!cJSON_IsNumber(conversation.most_tokens))
        conversation.most_tokens = json_member(body, "max_tokens");
    conversation_set_format(&conversation, json_member(body, "response_format"));
    request->is_streamed = cJSON_IsTrue(json_member(body, "stream"));
    request->wants_usage =
        cJSON_IsTrue(json_member(json_member(body, "stream_options"), "include_usage"));
    return conversation_read(request, &conversation, refusal);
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
        json_add_text(choice, "finish_reason", finished->is_cut ? "length" : "stop");
    else
        cJSON_AddNullToObject(choice, "finish_reason");
    return cJSON_AddObjectToObject(choice, key);
}

static void add_usage(cJSON *body, const reply *reply) {
    cJSON *usage = cJSON_AddObjectToObject(body, "usage");
    cJSON_AddNumberToObject(usage, "prompt_tokens", 0);
    cJSON_AddNumberToObject(usage, "completion_tokens", reply->word_count);
    cJSON_AddNumberToObject(usage, "total_tokens", reply->word_count);
}

static cJSON *whole_completion(const reply *reply) {
    cJSON *body = envelope(reply, "chat.completion"), *message = add_choice(body, "message", reply);
    json_add_text(message, "role", "assistant");
    json_add_text(message, "content", reply->text);
    add_usage(body, reply);
    return body;
}

static void send_delta(FILE *stream, reply *reply, const char *text) {
    cJSON *chunk = envelope(reply, "chat.completion.chunk");
    cJSON *delta = add_choice(chunk, "delta", NULL);
    if (reply->events++ == 0)
        json_add_text(delta, "role", "assistant");
    json_add_text(delta, "content", text);
    send_event(stream, NULL, chunk);
}

static void end_chunks(FILE *stream, reply *reply) {
    cJSON *chunk = envelope(reply, "chat.completion.chunk");
    add_choice(chunk, "delta", reply);
    send_event(stream, NULL, chunk);
    if (reply->request->wants_usage) {
        chunk = envelope(reply, "chat.completion.chunk");
        add_usage(chunk, reply);
        send_event(stream, NULL, chunk);
    }
    fputs("data: [DONE]\n\n", stream);
}

static void fail_chunks(FILE *stream, reply *reply, const refusal *refusal) {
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

cJSON *openai_models(catalogue *catalogue, const incoming *incoming, refusal *refusal) {
    (void)incoming, (void)refusal;
    cJSON *body = cJSON_CreateObject();
    json_add_text(body, "object", "list");
    cJSON *list = cJSON_AddArrayToObject(body, "data");
    for (int i = 0; i < catalogue->count; i++) {
        const served_model *model = &catalogue->models[i];
        cJSON *entry = add_item(list);
        json_add_text(entry, "id", model->name);
        json_add_text(entry, "object", "model");
        cJSON_AddNumberToObject(entry, "created", (double)model->modified);
        json_add_text(entry, "owned_by", "caption");
        cJSON_AddBoolToObject(entry, "default", i == 0);
        cJSON_AddBoolToObject(entry, "language_model", model->follows_prompts);
    }
    return body;
}
