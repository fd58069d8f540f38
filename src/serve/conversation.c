#include "serve/conversation.h"

#include "serve/structured.h"

#include <limits.h>
#include <string.h>

typedef struct {
    const char *picture;
    int picture_count;
    char *text;
    size_t text_size;
} turn;

static bool is_blank(const char *text) {
    return !text || !text[strspn(text, " \t\r\n")];
}

static void add_picture(turn *turn, const cJSON *value) {
    turn->picture = cJSON_IsObject(value) ? json_text(value, "url") : cJSON_GetStringValue(value);
    turn->picture_count++;
}

static turn read_turn(const cJSON *message) {
    turn turn = {0};
    FILE *text = must(open_memstream(&turn.text, &turn.text_size));
    const cJSON *content = json_member(message, "content"), *part;
    if (cJSON_IsString(content))
        fputs(content->valuestring, text);
    cJSON_ArrayForEach(part, content) {
        if (json_text(part, "text"))
            fprintf(text, "%s%s", ftell(text) > 0 ? "\n" : "", json_text(part, "text"));
        if (json_member(part, "image_url"))
            add_picture(&turn, json_member(part, "image_url"));
    }
    cJSON_ArrayForEach(part, json_member(message, "images")) {
        add_picture(&turn, part);
    }
    fclose(text);
    return turn;
}

static bool has_role(const cJSON *message, const char *role) {
    const char *own = json_text(message, "role");
    return own && strcmp(own, role) == 0;
}

static void keep_text(char **kept, turn *turn) {
    if (is_blank(turn->text))
        return;
    free(*kept);
    *kept = turn->text;
    turn->text = NULL;
}

static bool choose_form(request *request, const conversation *conversation, const char *system,
                        refusal *refusal) {
    if (conversation->schema) {
        request->schema = cJSON_Duplicate(conversation->schema, true);
        if (!schema_can_be_filled(request->schema))
            return refuse(refusal, 400,
                          "the schema has no description, caption, keywords, tags or labels, "
                          "which are all that JSON is filled with");
        return true;
    }
    SCOPED char *both = format("%s\n%s", request->instruction ? request->instruction : "", system);
    request->schema = schema_from_prompt(both, conversation->wants_json);
    return true;
}

bool conversation_read(request *request, const conversation *conversation, refusal *refusal) {
    SCOPED char *system = format("%s", conversation->system ? conversation->system : "");
    turn shown = {0};
    const cJSON *message;
    cJSON_ArrayForEach(message, conversation->messages) {
        turn turn = read_turn(message);
        if (turn.picture_count > 0)
            shown = turn;
        if (has_role(message, "user"))
            keep_text(&request->instruction, &turn);
        else if (has_role(message, "system") || has_role(message, "developer"))
            keep_text(&system, &turn);
        free(turn.text);
    }
    if (shown.picture_count > 1)
        return refuse(refusal, 400, "send one picture at a time, not %d", shown.picture_count);
    if (!shown.picture)
        return refuse(refusal, 400, "there is no picture, and these models talk only of pictures");
    if (!choose_form(request, conversation, system, refusal))
        return false;
    if (!request->instruction && !is_blank(system))
        request->instruction = format("%s", system);
    double limit = cJSON_GetNumberValue(conversation->most_tokens);
    request->most_tokens = limit >= 1 && limit <= INT_MAX ? (int)limit : 0;
    return request_set_picture(request, shown.picture, refusal);
}

void conversation_set_format(conversation *conversation, const cJSON *format) {
    const char *type = json_text(format, "type");
    const cJSON *named = json_member(format, "json_schema");
    const cJSON *schema = json_member(named ? named : format, "schema");
    conversation->wants_json = type && strncmp(type, "json", 4) == 0;
    if (conversation->wants_json && json_member(schema, "properties"))
        conversation->schema = schema;
}
