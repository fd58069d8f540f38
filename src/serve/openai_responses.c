/* OpenAI's POST /v1/responses. */
#include "serve/conversation.h"
#include "serve/protocol.h"

static bool read_input(request *request, const incoming *incoming, refusal *refusal) {
    if (!request_parse_json(request, incoming->body, incoming->size, refusal))
        return false;
    const cJSON *body = request->document;
    conversation conversation = {json_member(body, "input"), json_text(body, "instructions"),
                                 .most_tokens = json_member(body, "max_output_tokens")};
    conversation_set_format(&conversation, json_member(json_member(body, "text"), "format"));
    request->is_streamed = cJSON_IsTrue(json_member(body, "stream"));
    return conversation_read(request, &conversation, refusal);
}

static void add_id(cJSON *object, const char *key, const char *prefix, const reply *reply) {
    SCOPED char *id = format("%s_%s", prefix, reply->id);
    json_add_text(object, key, id);
}

static const char *status_of(const reply *reply, bool is_done) {
    if (!is_done)
        return "in_progress";
    return reply->is_cut ? "incomplete" : "completed";
}

static cJSON *text_part(const char *text) {
    cJSON *part = cJSON_CreateObject();
    json_add_text(part, "type", "output_text");
    json_add_text(part, "text", text);
    cJSON_AddArrayToObject(part, "annotations");
    return part;
}

static cJSON *message_of(const reply *reply, bool is_done) {
    cJSON *message = cJSON_CreateObject();
    add_id(message, "id", "msg", reply);
    json_add_text(message, "type", "message");
    json_add_text(message, "role", "assistant");
    json_add_text(message, "status", status_of(reply, is_done));
    cJSON *content = cJSON_AddArrayToObject(message, "content");
    if (is_done)
        cJSON_AddItemToArray(content, text_part(reply->text));
    return message;
}

static cJSON *response_of(const reply *reply, bool is_done) {
    cJSON *body = must(cJSON_Parse("{\"object\": \"response\", \"error\": null, \"tools\": [],"
                                   "\"tool_choice\": \"none\", \"parallel_tool_calls\": false}"));
    add_id(body, "id", "resp", reply);
    cJSON_AddNumberToObject(body, "created_at", (double)reply->created);
    json_add_text(body, "model", reply->model);
    json_add_text(body, "status", status_of(reply, is_done));
    cJSON *output = cJSON_AddArrayToObject(body, "output");
    if (!is_done)
        return body;
    cJSON_AddItemToArray(output, message_of(reply, true));
    if (reply->is_cut)
        json_add_text(cJSON_AddObjectToObject(body, "incomplete_details"), "reason",
                      "max_output_tokens");
    cJSON *usage = must(cJSON_Parse(
        "{\"input_tokens\": 0, \"output_tokens_details\": {\"reasoning_tokens\": 0},"
        "\"input_tokens_details\": {\"cached_tokens\": 0, \"cache_write_tokens\": 0}}"));
    cJSON_AddNumberToObject(usage, "output_tokens", reply->word_count);
    cJSON_AddNumberToObject(usage, "total_tokens", reply->word_count);
    cJSON_AddItemToObject(body, "usage", usage);
    return body;
}

static cJSON *whole_response(const reply *reply) {
    return response_of(reply, true);
}

/* How far down the one output an event is about. */
typedef enum { OF_RESPONSE, OF_ITEM, OF_PART, OF_TEXT } event_level;

static void announce(FILE *stream, reply *reply, const char *type, event_level level,
                     const char *key, cJSON *value) {
    cJSON *event = cJSON_CreateObject();
    json_add_text(event, "type", type);
    cJSON_AddNumberToObject(event, "sequence_number", reply->events++);
    if (level >= OF_ITEM)
        cJSON_AddNumberToObject(event, "output_index", 0);
    if (level >= OF_PART) {
        add_id(event, "item_id", "msg", reply);
        cJSON_AddNumberToObject(event, "content_index", 0);
    }
    if (level >= OF_TEXT)
        cJSON_AddArrayToObject(event, "logprobs");
    cJSON_AddItemToObject(event, key, value);
    send_event(stream, type, event);
}

static cJSON *text_value(const char *bytes) {
    SCOPED char *text = as_utf8(bytes);
    return cJSON_CreateString(text);
}

static void begin_events(FILE *stream, reply *reply) {
    announce(stream, reply, "response.created", OF_RESPONSE, "response", response_of(reply, false));
    announce(stream, reply, "response.output_item.added", OF_ITEM, "item",
             message_of(reply, false));
    announce(stream, reply, "response.content_part.added", OF_PART, "part", text_part(""));
}

static void send_delta(FILE *stream, reply *reply, const char *text) {
    announce(stream, reply, "response.output_text.delta", OF_TEXT, "delta", text_value(text));
}

static void end_events(FILE *stream, reply *reply) {
    announce(stream, reply, "response.output_text.done", OF_TEXT, "text", text_value(reply->text));
    announce(stream, reply, "response.content_part.done", OF_PART, "part", text_part(reply->text));
    announce(stream, reply, "response.output_item.done", OF_ITEM, "item", message_of(reply, true));
    announce(stream, reply, reply->is_cut ? "response.incomplete" : "response.completed",
             OF_RESPONSE, "response", response_of(reply, true));
}

static void fail_events(FILE *stream, reply *reply, const refusal *refusal) {
    announce(stream, reply, "error", OF_RESPONSE, "message", text_value(refusal->message));
}

const protocol OPENAI_RESPONSES = {
    .read = read_input,
    .whole = whole_response,
    .error = openai_error,
    .stream_type = "text/event-stream",
    .begin = begin_events,
    .piece = send_delta,
    .end = end_events,
    .fail = fail_events,
};
