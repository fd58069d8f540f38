#include "cli/score/documents.h"

#include "cli/common/files.h"

#include <string.h>

static char *read_text(const char *path) {
    size_t size = 0;
    char *text = read_input(path, &size);
    if (!text)
        return NULL;
    SCOPED char *valid = as_utf8(text);
    if (strlen(valid) == size && strcmp(valid, text) == 0)
        return text;
    complain(path, "is not UTF-8 text; save it as UTF-8");
    free(text);
    return NULL;
}

static size_t line_of(const char *text, const char *at) {
    size_t line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

cJSON *read_documents(const char *path) {
    SCOPED char *text = read_text(path);
    if (!text)
        return NULL;
    cJSON *all = cJSON_CreateArray();
    const char *end = text + strlen(text);
    for (const char *at = text + mark_length(text); *(at += strspn(at, " \t\r\n"));) {
        cJSON *value = cJSON_ParseWithLengthOpts(at, end - at, &at, false);
        if (!value) {
            complain(path, "is not JSON at line %zu", line_of(text, at));
            cJSON_Delete(all);
            return NULL;
        }
        if (!cJSON_IsArray(value)) {
            cJSON_AddItemToArray(all, value);
            continue;
        }
        while (value->child)
            cJSON_AddItemToArray(all, cJSON_DetachItemViaPointer(value, value->child));
        cJSON_Delete(value);
    }
    return all;
}
