/* Any body is refused with a status, or read; and a schema that was accepted can be filled. */
#include "fuzz.h"
#include "serve/protocol.h"
#include "serve/structured.h"

static const char RECORD[] = "{\"caption\": \"A dog.\", \"confidence\": 0.5, \"notes\": {\"tags\": "
                             "[{\"tag\": \"dog\", \"probability\": 0.5}]}}";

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
        } else if (request.schema) {
            SCOPED char *filled = schema_fill(request.schema, record);
            CHECK(filled);
        }
        request_free(&request);
    }
    cJSON_Delete(record);
    return 0;
}
