/* The run's main output: a record at a time, in one of several formats. */
#ifndef TABLE_H
#define TABLE_H

#include "report/record.h"

typedef enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_JSONL,
    FORMAT_CSV,
    FORMAT_COCO,
    FORMAT_HF
} table_format;

typedef struct {
    table_format format;
    FILE *stream;
    bool bare;       /* text without the path */
    bool list_words; /* text with each word's probability */
    bool has_tags, has_print;
    bool has_verdicts;  /* its records are of captions that were checked, and not written */
    const char *folder; /* that Hugging Face file names are relative to */
    const char *prefix; /* of Hugging Face text */
    size_t rows;
} table;

void table_begin(table *table);
/* False when the format cannot hold this record. */
bool table_add(table *table, cJSON *record, bool number_is_shared, caption_error *error);
void table_end(table *table);

#endif
