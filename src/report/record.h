/* What a run says of one file, as the JSON object that docs/outputs.md describes. */
#ifndef RECORD_H
#define RECORD_H

#include "report/text.h"

#include <cjson/cJSON.h>

typedef struct {
    const char *model;
    const char *language; /* NULL for English */
    bool raw;             /* lower case, with no full stop */
    bool attention;       /* each word's whole map */
    int top;              /* candidates to list, or 0 */
} record_style;

/* A record's member for what later stages and resumed runs need, and no output shows. */
#define RECORD_NOTES "notes"

cJSON *record_new(const char *path, const caption_result *result, const record_style *style);
/* Of a caption that was checked, and not written. */
cJSON *record_new_verdict(const char *path, const char *text, caption_verdict verdict);
cJSON *record_new_error(const char *path, const char *message);
/* After any that the record has. NULL adds nothing. */
void record_add_warning(cJSON *record, const char *warning);
/* Whether a record that was read back has what the functions here and the writers rely on. */
bool record_is_whole(const cJSON *record);

void record_set_path(cJSON *record, const char *path);
/* The file's own bytes, even where they are not UTF-8. */
char *record_path(const cJSON *record);

const cJSON *json_member(const cJSON *object, const char *key);
/* NULL where there is no such string. */
const char *json_text(const cJSON *object, const char *key);
double json_number(const cJSON *object, const char *key);
void json_add_text(cJSON *object, const char *key, const char *bytes);
void json_print(FILE *stream, const cJSON *value);

cJSON *sentence_json(const caption_sentence *sentence, const record_style *style);

#endif
