#include "cli/score/documents.h"

#include "report/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 1 << 30 };

static char *read_text(const char *path) {
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    struct stat info;
    size_t size = stream && fstat(fileno(stream), &info) == 0 ? info.st_size : 0;
    char *text = stream && size <= LARGEST_FILE ? read_stream(stream, LARGEST_FILE, &size) : NULL;
    const char *fault = size > LARGEST_FILE ? "is over the limit of 1 GiB"
                        : text              ? NULL
                                            : strerror(errno);
    if (stream && stream != stdin)
        fclose(stream);
    SCOPED char *valid = text && !fault ? as_utf8(text) : NULL;
    if (valid && strlen(valid) == size && strcmp(valid, text) == 0)
        return text;
    complain(path, "%s", fault ? fault : "is not UTF-8 text; save it as UTF-8");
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
