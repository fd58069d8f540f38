/* POST /caption: a picture in, and the command's record out. The query holds the flags. */
#include "report/tags.h"
#include "serve/protocol.h"

#include <string.h>

static bool read_switch(const parameter *given, bool *on, refusal *refusal) {
    const char *value = given->value;
    *on = !*value || strcmp(value, "1") == 0 || strcasecmp(value, "true") == 0;
    if (*on || strcmp(value, "0") == 0 || strcasecmp(value, "false") == 0)
        return true;
    return refuse(refusal, 400, "%s is 1 or 0", given->name);
}

/* What is not about the reply itself is one of the library's options. */
static bool read_parameter(request *request, const parameter *given, refusal *refusal) {
    const struct {
        const char *name;
        bool *on;
    } switches[] = {
        {"stream", &request->is_streamed},
        {"tags", &request->wants_tags},
        {"attention", &request->record.attention},
        {"raw", &request->record.raw},
        {"view", &request->wants_view},
    };
    for (int i = 0; i < COUNT_OF(switches); i++)
        if (strcmp(given->name, switches[i].name) == 0)
            return read_switch(given, switches[i].on, refusal);
    const char *text = *given->value ? given->value : NULL;
    if (strcmp(given->name, "model") == 0) {
        request->model = text;
        return true;
    }
    if (strcmp(given->name, "min-tag") == 0) {
        if (!read_probability(given->value, &request->min_tag))
            return refuse(refusal, 400, "min-tag is a number from 0 to 1");
        return true;
    }
    if (strcmp(given->name, "stop") == 0)
        return request_add_stop(request, given->value, refusal);
    const char *earlier = settings_text(&request->settings, given->name);
    if (earlier && is_list(given->name))
        text = request_keep(request, format("%s,%s", earlier, given->value));
    if (is_switch(given->name)) {
        bool on;
        if (!read_switch(given, &on, refusal))
            return false;
        text = on ? "1" : NULL;
    }
    caption_error error;
    if (!settings_put(&request->settings, given->name, text, &error))
        return refuse_for(refusal, &error);
    return true;
}

static bool read_query(request *request, const incoming *incoming, refusal *refusal) {
    request->min_tag = LIKELY_TAG;
    for (int i = 0; i < incoming->query_count; i++)
        if (!read_parameter(request, &incoming->query[i], refusal))
            return false;
    const settings *given = &request->settings;
    request->record.top = settings_number(given, "top");
    if (settings_text(given, "prompt") && settings_text(given, "explain"))
        return refuse(refusal, 400, "give either prompt or explain");
    return true;
}

static bool read_picture(request *request, const incoming *incoming, refusal *refusal) {
    if (incoming->size < 2 || memcmp(incoming->body, "--", 2) == 0)
        return refuse(
            refusal, 400,
            "send the picture as the whole body, not in a form: curl --data-binary @FILE");
    request->pictures[request->picture_count++] =
        (upload){(const uint8_t *)incoming->body, incoming->size};
    return read_query(request, incoming, refusal);
}

static cJSON *shown_record(const reply *reply) {
    cJSON *record = cJSON_Duplicate(reply->record, true);
    tags_set_least(record, reply->request->min_tag);
    if (reply->request->wants_tags)
        cJSON_AddItemToObject(record, "tags", tags_shown(record));
    cJSON_DeleteItemFromObjectCaseSensitive(record, RECORD_NOTES);
    return record;
}

static void send_text(buffer *stream, reply *reply, const char *text) {
    (void)reply;
    cJSON *line = cJSON_CreateObject();
    json_add_text(line, "text", text);
    send_line(stream, line);
}

static void send_record(buffer *stream, reply *reply) {
    send_line(stream, shown_record(reply));
}

const protocol OWN_RECORDS = {
    .read = read_picture,
    .whole = shown_record,
    .error = plain_error,
    .stream_type = "application/x-ndjson",
    .piece = send_text,
    .end = send_record,
    .fail = fail_in_line,
};

cJSON *own_health(catalogue *catalogue, const incoming *incoming, refusal *refusal) {
    (void)catalogue, (void)incoming, (void)refusal;
    return cJSON_Parse("{\"status\": \"ok\"}");
}
