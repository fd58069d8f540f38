/* OpenAI's POST /v1/responses. */
#include "serve/conversation.h"
#include "serve/demands.h"
#include "serve/protocol.h"

static bool read_input(request *request, const incoming *incoming, refusal *refusal) {
    static const char *const UNSUPPORTED[] = {"previous_response_id", "conversation", "prompt",
                                              "background",           "top_logprobs", NULL};
    if (!request_parse_json(request, incoming->body, incoming->size, refusal))
        return false;
    const cJSON *body = request->document, *input = json_member(body, "input");
    request->is_streamed = cJSON_IsTrue(json_member(body, "stream"));
    return check_supported(request, UNSUPPORTED, refusal) &&
           read_limits(request, body, "max_output_tokens", refusal) &&
           read_format(&request->chat, json_member(json_member(body, "text"), "format"), refusal) &&
           read_tools(request, refusal) &&
           conversation_read(request, input, json_text(body, "instructions"), refusal);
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

static cJSON *call_of(const reply *reply, bool is_done) {
    cJSON *call = cJSON_CreateObject();
    add_id(call, "id", "fc", reply);
    add_id(call, "call_id", "call", reply);
    json_add_text(call, "type", "function_call");
    json_add_text(call, "name", reply->request->chat.tool);
    json_add_text(call, "arguments", is_done ? reply->text : "");
    json_add_text(call, "status", status_of(reply, is_done));
    return call;
}

static cJSON *item_of(const reply *reply, bool is_done) {
    return reply->request->chat.tool ? call_of(reply, is_done) : message_of(reply, is_done);
}

static cJSON *usage_of(const token_counts *tokens) {
    cJSON *usage = must(cJSON_Parse("{\"output_tokens_details\": {\"reasoning_tokens\": 0}}"));
    cJSON *details = cJSON_AddObjectToObject(usage, "input_tokens_details");
    cJSON_AddNumberToObject(details, "cached_tokens", tokens->cached);
    cJSON_AddNumberToObject(details, "cache_write_tokens", 0);
    cJSON_AddNumberToObject(usage, "input_tokens", tokens->prompt);
    cJSON_AddNumberToObject(usage, "output_tokens", tokens->written);
    cJSON_AddNumberToObject(usage, "total_tokens", tokens->prompt + tokens->written);
    return usage;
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
    cJSON_AddItemToArray(output, item_of(reply, true));
    if (reply->is_cut)
        json_add_text(cJSON_AddObjectToObject(body, "incomplete_details"), "reason",
                      "max_output_tokens");
    cJSON_AddItemToObject(body, "usage", usage_of(&reply->tokens));
    return body;
}

static cJSON *whole_response(const reply *reply) {
    return response_of(reply, true);
}

/* How far down the one output an event is about. */
typedef enum { OF_RESPONSE, OF_ITEM, OF_ARGUMENTS, OF_PART, OF_TEXT } event_level;

static void announce(buffer *stream, reply *reply, const char *type, event_level level,
                     const char *key, cJSON *value) {
    cJSON *event = cJSON_CreateObject();
    json_add_text(event, "type", type);
    cJSON_AddNumberToObject(event, "sequence_number", reply->events++);
    if (level >= OF_ITEM)
        cJSON_AddNumberToObject(event, "output_index", 0);
    if (level == OF_ARGUMENTS) {
        add_id(event, "item_id", "fc", reply);
        json_add_text(event, "name", reply->request->chat.tool);
    }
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

static void begin_events(buffer *stream, reply *reply) {
    announce(stream, reply, "response.created", OF_RESPONSE, "response", response_of(reply, false));
    announce(stream, reply, "response.output_item.added", OF_ITEM, "item", item_of(reply, false));
    if (!reply->request->chat.tool)
        announce(stream, reply, "response.content_part.added", OF_PART, "part", text_part(""));
}

static void send_delta(buffer *stream, reply *reply, const char *text) {
    cJSON *delta = text_value(text);
    if (reply->request->chat.tool)
        announce(stream, reply, "response.function_call_arguments.delta", OF_ARGUMENTS, "delta",
                 delta);
    else
        announce(stream, reply, "response.output_text.delta", OF_TEXT, "delta", delta);
}

static void end_events(buffer *stream, reply *reply) {
    cJSON *text = text_value(reply->text);
    if (reply->request->chat.tool) {
        announce(stream, reply, "response.function_call_arguments.done", OF_ARGUMENTS, "arguments",
                 text);
    } else {
        announce(stream, reply, "response.output_text.done", OF_TEXT, "text", text);
        announce(stream, reply, "response.content_part.done", OF_PART, "part",
                 text_part(reply->text));
    }
    announce(stream, reply, "response.output_item.done", OF_ITEM, "item", item_of(reply, true));
    announce(stream, reply, reply->is_cut ? "response.incomplete" : "response.completed",
             OF_RESPONSE, "response", response_of(reply, true));
}

static void fail_events(buffer *stream, reply *reply, const refusal *refusal) {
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
