#include "serve/plan.h"

#include "serve/conversation.h"
#include "serve/form.h"
#include "serve/prompt_form.h"

#include <string.h>

enum { LONGEST_SCHEMA = 1 << 16 }; /* as for the library, and it bounds the work of filling one */

static const message *last_message(const chat *chat) {
    return &chat->messages[chat->message_count - 1];
}

static bool is_first_turn(const chat *chat) {
    for (int i = 0; i < chat->message_count; i++)
        if (chat->messages[i].role == CAPTION_ROLE_ASSISTANT)
            return false;
    return true;
}

/* The first picture of the latest turn that has any. Some clients send a message for each. */
static int first_of_latest_pictures(const chat *chat) {
    int first = chat->picture_count;
    for (int i = chat->message_count - 1; i >= 0; i--) {
        if (chat->messages[i].role == CAPTION_ROLE_ASSISTANT && first < chat->picture_count)
            break;
        first -= chat->messages[i].picture_count;
    }
    return first;
}

static bool take_pictures(request *request, int first, refusal *refusal) {
    for (int i = first; i < request->chat.picture_count; i++)
        if (!request_add_picture(request, request->chat.pictures[i], refusal))
            return false;
    return true;
}

static bool plan_captions(request *request, const cJSON *schema, refusal *refusal) {
    const chat *chat = &request->chat;
    if (schema)
        request->form = cJSON_Duplicate(schema, true);
    else if (chat->wants_json)
        request->form = usual_form();
    if (chat->picture_count == 0 && (chat->wants_json || chat->tool))
        return refuse(refusal, 400, "a captioner writes JSON only of a picture, and there is none");
    return take_pictures(request, first_of_latest_pictures(chat), refusal);
}

static void put(request *request, const char *name, const char *text) {
    if (!is_blank(text))
        settings_put(&request->settings, name, text, NULL);
}

static bool plan_conversation(request *request, const cJSON *schema, refusal *refusal) {
    const chat *chat = &request->chat;
    const message *last = last_message(chat);
    if (last->role != CAPTION_ROLE_USER)
        return refuse(refusal, 400,
                      "the last message must be the user's; a reply cannot be continued");
    request->is_conversation = true;
    if (chat->message_count == 1 && !*last->text) {
        put(request, "ask", chat->system);
    } else {
        put(request, "context", chat->system);
        put(request, "ask", last->text);
    }
    if (schema)
        put(request, "schema", request_keep(request, must(cJSON_PrintUnformatted(schema))));
    else if (chat->wants_json)
        request->form = usual_form();
    if (chat->most_tokens)
        put(request, "max-tokens", request_keep(request, format("%d", chat->most_tokens)));
    return take_pictures(request, 0, refusal);
}

/* A cataloguing client is better served by a caption and real tags than by what a small language
 * model writes under those keys. */
static bool is_cataloguing(const chat *chat, const cJSON *spelt, const caption_model *model) {
    if (chat->picture_count == 0 || !is_first_turn(chat))
        return false;
    if (!chat->schema)
        return spelt != NULL;
    return caption_model_can(model, CAPTION_CAN_TAG) && form_is_for_tags(chat->schema);
}

bool plan_chat(request *request, const caption_model *model, refusal *refusal) {
    const chat *chat = &request->chat;
    SCOPED char *printed = cJSON_PrintUnformatted(chat->schema);
    if (printed && strlen(printed) > LONGEST_SCHEMA)
        return refuse(refusal, 400, "the schema is over the limit of %d bytes", LONGEST_SCHEMA);
    SCOPED char *prompt = format("%s\n%s", last_message(chat)->text, chat->system);
    cJSON *spelt = chat->schema ? NULL : form_from_prompt(prompt, chat->wants_json);
    const cJSON *schema = chat->schema ? chat->schema : spelt;
    bool is_planned;
    if (!caption_model_can(model, CAPTION_CAN_ANSWER) || is_cataloguing(chat, spelt, model))
        is_planned = plan_captions(request, schema, refusal);
    else
        is_planned = plan_conversation(request, schema, refusal);
    cJSON_Delete(spelt);
    return is_planned;
}
