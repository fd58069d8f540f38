/* Any body is refused with a status, or read; and so is any schema that it asks to have filled. */
#include "fuzz.h"
#include "serve/form.h"
#include "serve/prompt_form.h"
#include "serve/protocol.h"

static const char RECORD[] = "{\"caption\": \"A dog.\", \"confidence\": 0.5, \"notes\": {\"tags\": "
                             "[{\"tag\": \"dog\", \"probability\": 0.5}]}}";

static void fill(const cJSON *schema, const cJSON *record) {
    refusal refusal = {0};
    SCOPED char *text = form_fill(schema, record, &refusal);
    cJSON *filled = cJSON_Parse(text);
    CHECK(filled || refusal.status == 400);
    cJSON_Delete(filled);
}

static void answer(request *request, const cJSON *record) {
    const chat *chat = &request->chat;
    refusal refusal = {0};
    for (int i = 0; i < chat->picture_count; i++)
        CHECK(request_add_picture(request, chat->pictures[i], &refusal) || refusal.status >= 400);
    if (chat->schema)
        fill(chat->schema, record);
    cJSON *spelt = form_from_prompt(chat->messages[0].text, chat->wants_json);
    if (spelt)
        fill(spelt, record);
    cJSON_Delete(spelt);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const protocol *const protocols[] = {&OPENAI_CHAT, &OPENAI_RESPONSES, &OLLAMA_GENERATE,
                                         &OLLAMA_CHAT};
    cJSON *record = cJSON_Parse(RECORD);
    for (int i = 0; i < COUNT_OF(protocols); i++) {
        request request = {0};
        refusal refusal = {0};
        incoming incoming = {.body = (const char *)bytes, .size = size};
        if (!protocols[i]->read(&request, &incoming, &refusal)) {
            CHECK(refusal.status >= 400);
            cJSON_Delete(protocols[i]->error(&refusal));
        } else if (!request.only_loads) {
            answer(&request, record);
        }
        request_free(&request);
    }
    cJSON_Delete(record);
    return 0;
}
