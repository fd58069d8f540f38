/* Fills a JSON schema from a record's caption and tags, since a captioner cannot write JSON. */
#ifndef FORM_H
#define FORM_H

#include "serve/request.h"

/* Members that we know nothing of are left out, never made up. NULL, with a refusal, if the JSON
 * would then not fit the schema. The caller frees the text. */
char *form_fill(const cJSON *schema, const cJSON *record, refusal *refusal);
/* Whether it asks for a list of tags, and for nothing that a record might lack. */
bool form_is_for_tags(const cJSON *schema);

#endif
