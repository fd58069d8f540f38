/* Reads a JSON schema. What we could not keep to is refused by its keyword, never ignored. */
#ifndef SCHEMA_H
#define SCHEMA_H

#include "generate/shape.h"

enum { MOST_QUESTIONS = 64 };

typedef struct json_schema {
    const shape *shape;  /* a space, the value, and a newline */
    const char *request; /* tells the model what is wanted */
    int question_count;
    const struct member_question *questions[MOST_QUESTIONS];
} json_schema;

/* It lies in the arena. NULL on failure. */
const json_schema *schema_read(const char *text, arena *arena, caption_error *error);

#endif
