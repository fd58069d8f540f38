/* The JSON that a client means when it gives no schema. The caller frees these schemas. */
#ifndef PROMPT_FORM_H
#define PROMPT_FORM_H

#include "report/record.h"

/* NULL unless the prompt names a description or keywords. Unless the client `wants_json`, it must
 * also speak of JSON and spell such a key out, as in {"keywords": [...]}. */
cJSON *form_from_prompt(const char *prompt, bool wants_json);
/* A description and keywords. */
cJSON *usual_form(void);

#endif
