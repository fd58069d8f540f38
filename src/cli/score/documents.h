#ifndef DOCUMENTS_H
#define DOCUMENTS_H

#include "report/record.h"

/* A file's JSON values as one array, with those of top-level arrays spread out, so that JSON and
 * JSON Lines read alike. NULL after a complaint. */
cJSON *read_documents(const char *path);

#endif
