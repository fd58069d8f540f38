/* Reference captions in COCO's, Karpathy's or our own form, and which photo a result is of. */
#ifndef REFERENCES_H
#define REFERENCES_H

#include "report/record.h"

typedef struct {
    const char *file; /* "" if it has none */
    const char *id;
    cJSON *captions; /* strings */
    const cJSON *boxes;
    size_t place; /* in the order of the list */
    bool is_taken;
} reference;

typedef struct {
    size_t count;
    reference *photos; /* by the files' paths, read backwards */
    reference **by_id;
    arena arena;
} references;

/* `documents` must outlive them. False after a complaint; they are freed in either case. */
bool references_read(references *all, const cJSON *documents, const char *path);
void references_free(references *all);
/* NULL if no photo fits, or if several fit equally well. */
reference *reference_for(references *all, const cJSON *result);

#endif
