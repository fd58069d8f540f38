#include "serve/conversation.h"

#include "report/buffer.h"

#include <string.h>

bool is_blank(const char *text) {
    return !text || !text[strspn(text, " \t\r\n")];
}

static bool equals(const char *text, const char *wanted) {
    return text && strcmp(text, wanted) == 0;
}

static bool is_given(const cJSON *value) {
    return value && !cJSON_IsNull(value);
}

static void add_line(buffer *lines, const char *text) {
    if (is_blank(text))
        return;
    buffer_put(lines, lines->size > 0 ? "\n" : "");
    buffer_put(lines, text);
}

static bool add_picture(chat *chat, const cJSON *value, refusal *refusal) {
    const char *text =
        cJSON_IsObject(value) ? json_text(value, "url") : cJSON_GetStringValue(value);
    if (!text)
        return refuse(refusal, 400, "a picture must be a text in base64, or a data: URL");
    chat->pictures = must(realloc(chat->pictures, (chat->picture_count + 1) * sizeof(char *)));
    chat->pictures[chat->picture_count++] = text;
    return true;
}

static bool read_part(chat *chat, const cJSON *part, buffer *text, refusal *refusal) {
    const char *words = cJSON_IsString(part) ? part->valuestring : json_text(part, "text");
    const cJSON *picture = json_member(part, "image_url");
    const char *type = json_text(part, "type");
    add_line(text, words);
    if (is_given(picture))
        return add_picture(chat, picture, refusal);
    if (words || equals(type, "text") || equals(type, "image_url"))
        return true;
    return refuse(refusal, 400,
                  "this part of type \"%.60s\" cannot be read; send text, or a picture in base64",
                  type ? type : "");
}

static bool read_content(chat *chat, const cJSON *content, buffer *text, refusal *refusal) {
    if (!cJSON_IsArray(content))
        return !is_given(content) || read_part(chat, content, text, refusal);
    const cJSON *part;
    cJSON_ArrayForEach(part, content) {
        if (!read_part(chat, part, text, refusal))
            return false;
    }
    return true;
}

/* The models know nothing of tools, so an earlier call and its result are read as plain words. */
static bool read_body(chat *chat, const cJSON *item, buffer *text, refusal *refusal) {
    if (cJSON_IsString(item))
        return read_part(chat, item, text, refusal);
    if (!read_content(chat, json_member(item, "content"), text, refusal))
        return false;
    if (!read_content(chat, json_member(item, "output"), text, refusal))
        return false;
    add_line(text, json_text(item, "arguments"));
    const cJSON *own, *images = json_member(item, "images");
    cJSON_ArrayForEach(own, json_member(item, "tool_calls")) {
        add_line(text, json_text(json_member(own, "function"), "arguments"));
    }
    if (is_given(images) && !cJSON_IsArray(images))
        return refuse(refusal, 400, "\"images\" must be a list");
    cJSON_ArrayForEach(own, images) {
        if (!add_picture(chat, own, refusal))
            return false;
    }
    return true;
}

static bool read_message(request *request, const cJSON *item, buffer *system, refusal *refusal) {
    chat *chat = &request->chat;
    int earlier_pictures = chat->picture_count;
    buffer text = {0};
    bool is_read = read_body(chat, item, &text, refusal);
    message own = {CAPTION_ROLE_USER, request_keep(request, buffer_text(&text)),
                   chat->picture_count - earlier_pictures};
    const char *role = json_text(item, "role");
    if (equals(role, "assistant") || equals(json_text(item, "type"), "function_call"))
        own.role = CAPTION_ROLE_ASSISTANT;
    if (equals(role, "system") || equals(role, "developer")) {
        add_line(system, own.text);
        own.text = "";
    }
    if (*own.text || own.picture_count > 0)
        chat->messages[chat->message_count++] = own;
    return is_read;
}

static bool read_messages(request *request, const cJSON *messages, buffer *system,
                          refusal *refusal) {
    size_t room = cJSON_GetArraySize(messages) + 1;
    request->chat.messages = request_keep(request, must(calloc(room, sizeof(message))));
    if (!cJSON_IsArray(messages))
        return read_message(request, messages, system, refusal);
    const cJSON *item;
    cJSON_ArrayForEach(item, messages) {
        if (!read_message(request, item, system, refusal))
            return false;
    }
    return true;
}

bool conversation_read(request *request, const cJSON *messages, const char *system,
                       refusal *refusal) {
    buffer text = {0};
    add_line(&text, system);
    bool is_read = read_messages(request, messages, &text, refusal);
    chat *chat = &request->chat;
    chat->system = request_keep(request, buffer_text(&text));
    if (!is_read)
        return false;
    if (chat->message_count == 0 && !*chat->system)
        return refuse(refusal, 400, "there is no message with a text or a picture");
    if (chat->message_count == 0)
        chat->messages[chat->message_count++] = (message){CAPTION_ROLE_USER, .text = ""};
    return true;
}
