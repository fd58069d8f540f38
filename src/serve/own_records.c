/* POST /caption: a picture in, and the command's record out. The query holds the flags. */
#include "report/tags.h"
#include "serve/protocol.h"

#include <string.h>

typedef struct {
    const char *name;
    bool *on;
    const char **text;
    int *number, most;
} setting;

static bool store(const setting *setting, const char *value, refusal *refusal) {
    if (setting->text) {
        *setting->text = *value ? value : NULL;
        return true;
    }
    if (setting->on) {
        *setting->on = !*value || strcmp(value, "1") == 0 || strcasecmp(value, "true") == 0;
        if (*setting->on || strcmp(value, "0") == 0 || strcasecmp(value, "false") == 0)
            return true;
        return refuse(refusal, 400, "%s is 1 or 0", setting->name);
    }
    char *end;
    long number = strtol(value, &end, 10);
    if (*value && (*end || number < 1 || number > setting->most))
        return refuse(refusal, 400, "%s needs a whole number from 1 to %d", setting->name,
                      setting->most);
    *setting->number = (int)number;
    return true;
}

static bool store_all(const setting *settings, int count, const incoming *incoming,
                      refusal *refusal) {
    for (int i = 0; i < incoming->query_count; i++) {
        const parameter *given = &incoming->query[i];
        const setting *setting = settings;
        while (setting < settings + count && strcmp(setting->name, given->name) != 0)
            setting++;
        if (setting == settings + count)
            return refuse(refusal, 400, "\"%.60s\" is not a parameter", given->name);
        if (!store(setting, given->value, refusal))
            return false;
    }
    return true;
}

static bool read_region(const char *text, float edges[4]) {
    for (int i = 0; i < 4; i++) {
        char *end;
        edges[i] = strtof(text, &end);
        if (end == text || *end != (i < 3 ? ',' : '\0'))
            return false;
        text = end + 1;
    }
    return true;
}

static bool read_query(request *request, const incoming *incoming, refusal *refusal) {
    steering *s = &request->steering;
    const char *style = NULL, *region = NULL;
    const setting settings[] = {
        {"model", .text = &request->model},
        {"stream", .on = &request->is_streamed},
        {"tags", .on = &request->wants_tags},
        {"attention", .on = &request->record.attention},
        {"raw", .on = &request->record.raw},
        {"view", .on = &request->wants_view},
        {"top", .number = &request->record.top, CAPTION_MAX_BEAM},
        {"beam", .number = &s->beam, CAPTION_MAX_BEAM},
        {"style", .text = &style},
        {"ask", .text = &s->question},
        {"tiles", .number = &s->tiles, CAPTION_MAX_TILES},
        {"prompt", .text = &s->prompt},
        {"explain", .text = &s->explain},
        {"ban", .text = &s->banned},
        {"region", .text = &region},
        {"min-words", .number = &s->min_words, CAPTION_MAX_WORDS},
        {"max-words", .number = &s->max_words, CAPTION_MAX_WORDS},
    };
    if (!store_all(settings, COUNT_OF(settings), incoming, refusal))
        return false;
    if (style && strcmp(style, "long") == 0)
        s->style = CAPTION_STYLE_LONG;
    else if (style && strcmp(style, "short") != 0)
        return refuse(refusal, 400, "style is short or long");
    s->has_region = region != NULL;
    if (region && !read_region(region, s->region))
        return refuse(refusal, 400, "region needs X,Y,W,H, each from 0 to 1");
    if (!s->beam && request->record.top > 1)
        s->beam = MAX(CAPTION_DEFAULT_BEAM, request->record.top);
    if (s->beam && request->record.top > s->beam)
        return refuse(refusal, 400, "top cannot be more than beam");
    if (s->prompt && s->explain)
        return refuse(refusal, 400, "give either prompt or explain");
    return true;
}

static bool read_picture(request *request, const incoming *incoming, refusal *refusal) {
    if (incoming->size < 2 || memcmp(incoming->body, "--", 2) == 0)
        return refuse(
            refusal, 400,
            "send the picture as the whole body, not in a form: curl --data-binary @FILE");
    request->picture = (const uint8_t *)incoming->body;
    request->picture_size = incoming->size;
    return read_query(request, incoming, refusal);
}

static cJSON *shown_record(const reply *reply) {
    cJSON *record = cJSON_Duplicate(reply->record, true);
    if (reply->request->wants_tags)
        cJSON_AddItemToObject(record, "tags", tags_shown(record));
    cJSON_DeleteItemFromObjectCaseSensitive(record, RECORD_NOTES);
    return record;
}

static void send_text(FILE *stream, reply *reply, const char *text) {
    (void)reply;
    cJSON *line = cJSON_CreateObject();
    json_add_text(line, "text", text);
    send_line(stream, line);
}

static void send_record(FILE *stream, reply *reply) {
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
