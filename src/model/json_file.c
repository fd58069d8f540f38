#include "model/json_file.h"

#include "base/input.h"

#include <stdlib.h>

enum { LARGEST_JSON = 64 << 20 };

cJSON *read_json_file(FILE *stream, size_t size) {
    if (size > LARGEST_JSON || fseek(stream, 0, SEEK_SET) != 0)
        return NULL;
    char *text = malloc(size);
    cJSON *json = NULL;
    if (text && input_read(stream, text, size, NULL))
        json = cJSON_ParseWithLength(text, size);
    free(text);
    return json;
}
