/* Finds where a description says what is written in the picture, and how it can do without. */
#ifndef CLAIMS_H
#define CLAIMS_H

#include "check/clauses.h"

typedef enum {
    CLAIM_QUOTED,   /* between quotation marks */
    CLAIM_REPORTED, /* after a word such as "says" */
    CLAIM_NAME,     /* any other names and numbers */
} claim_kind;

typedef struct {
    span words; /* empty if there is no claim */
    claim_kind kind;
} claim;

/* The first that starts at `from` or later. */
claim find_claim(span sentence, int from);
/* What must go with the claim for the rest to be a sentence. It starts at `earliest` or later, and
 * is the whole sentence if nothing less will do. */
span clause_of(span sentence, claim claim, int earliest);

#endif
