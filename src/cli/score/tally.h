/* Results beside their references, and a count of what found no partner. */
#ifndef TALLY_H
#define TALLY_H

#include "cli/score/references.h"
#include "score/metrics.h"
#include "score/pointing.h"

typedef struct {
    judged *photos;
    size_t matched, unmatched, failed, repeated, unused;
    pointing pointing;
    arena arena;
} tally;

/* Says on stderr what it left out. False if nothing can be scored. */
bool tally_match(tally *tally, const cJSON *results, references *all);

#endif
