/* Puts a JSON schema into words, since a model that is only constrained does not know the choices.
 */
#ifndef SCHEMA_REQUEST_H
#define SCHEMA_REQUEST_H

#include "base/base.h"

#include <cjson/cJSON.h>

/* NULL if memory runs out. */
const char *schema_request(const cJSON *schema, arena *arena);

#endif
