/* BLEU (Papineni et al. 2002), ROUGE-L (Lin 2004) and CIDEr-D (Vedantam et al. 2015), with the
 * settings of COCO's scorer. */
#ifndef METRICS_H
#define METRICS_H

#include "score/tokens.h"

enum { ORDERS = 4, MOST_SCORED_WORDS = 1000 };

/* One photo's caption and its references, of which there is at least one. */
typedef struct {
    tokens caption;
    int reference_count;
    tokens *references;
} judged;

typedef struct {
    double bleu[ORDERS], rouge_l, cider;
} scores;

/* No text has over MOST_SCORED_WORDS. Meaningless if the arena fails. */
scores score_captions(const judged *photos, size_t count, arena *arena);

#endif
