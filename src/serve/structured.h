/* Answers in JSON. No model of ours writes it reliably, so a schema is filled from a record. */
#ifndef STRUCTURED_H
#define STRUCTURED_H

#include "report/record.h"

/* The schema that a prompt's words ask for. Unless `is_certain`, NULL if they ask for none. */
cJSON *schema_from_prompt(const char *prompt, bool is_certain);
bool schema_can_be_filled(const cJSON *schema);
/* Members that we know nothing of are left out, never made up. The caller frees the text. */
char *schema_fill(const cJSON *schema, const cJSON *record);

#endif
