/* The JSON files that come with a model. */
#ifndef JSON_FILE_H
#define JSON_FILE_H

#include <cjson/cJSON.h>
#include <stdio.h>

/* Reads the whole stream, of `size` bytes. NULL unless it is JSON of at most 64 MiB. */
cJSON *read_json_file(FILE *stream, size_t size);

#endif
