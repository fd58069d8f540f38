/* A record's notes keep all its tags, for searching. Outputs show only the likelier ones. */
#ifndef REPORT_TAGS_H
#define REPORT_TAGS_H

#include "report/record.h"

/* Tags below this probability are not shown, unless the caller sets another. */
#define LIKELY_TAG 0.5

void tags_set_least(cJSON *record, double probability);
/* NULL in a failure, and in a record from before there were tags. */
const cJSON *tags_noted(const cJSON *record);

/* The caller frees these. The first is a list of {"tag", "probability"}. */
cJSON *tags_shown(const cJSON *record);
char *tags_joined(const cJSON *record);
/* The same as a run showed them, of a record from its journal. */
char *tags_joined_then(const cJSON *record);
/* And as release e2d3e5e would show them. */
char *tags_joined_as_released(const cJSON *record);
/* A list of texts. A record from before there were tags has keywords of its own. */
cJSON *tags_as_keywords(const cJSON *record);

#endif
