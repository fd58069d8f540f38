#include "generate/schema_request.h"

#include "base/strings.h"
#include "model/reader.h"

#include <stdio.h>
#include <string.h>

/* Only the outermost keys are named. Told of types or inner keys, SmolVLM copies them as values. */
const char *schema_request(const cJSON *schema, arena *arena) {
    static const char START[] = "Answer in JSON", KEYS[] = " with the keys: ";
    const cJSON *properties = member(schema, "properties"), *own;
    const char *purpose = cJSON_GetStringValue(member(schema, "description"));
    if (!cJSON_IsObject(properties))
        properties = NULL;
    size_t size = sizeof START + sizeof KEYS + (purpose ? strlen(purpose) + 1 : 0);
    cJSON_ArrayForEach(own, properties) {
        const char *meaning = cJSON_GetStringValue(member(own, "description"));
        size += 2 * strlen(own->string) + (meaning ? strlen(meaning) : 0) + strlen(", : \n");
    }
    char *request = arena_alloc(arena, size, 1), *end = request;
    if (!request)
        return NULL;
    if (purpose)
        end = put_text(put_text(end, purpose), "\n");
    cJSON_ArrayForEach(own, properties) {
        const char *meaning = cJSON_GetStringValue(member(own, "description"));
        if (meaning)
            end += snprintf(end, request + size - end, "%s: %s\n", own->string, meaning);
    }
    end = put_text(end, START);
    cJSON_ArrayForEach(own, properties) {
        end = put_text(put_text(end, own == properties->child ? KEYS : ", "), own->string);
    }
    *end = '.';
    return request;
}
