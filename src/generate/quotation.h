/* A sentence that quotes nothing is tried with an ending such as `, with the text "`. That stays
 * only if the model is sure of what follows, so a picture with no legible words is left alone. */
#ifndef QUOTATION_H
#define QUOTATION_H

#include "generate/draft.h"

typedef struct {
    int start; /* in tokens, where the sentence's full stop was; 0 until it is tried */
    int sentence_words;
    draft_token full_stop;
} quotation;

/* Takes the full stop off a finished sentence. False if it is not to be tried. */
bool quotation_begin(quotation *quotation, draft *draft);
/* Whether the model is to write no more of it: it is closed, too long or too unsure. */
bool quotation_is_over(const quotation *quotation, const draft *draft);
/* Puts the sentence back as it was, unless the quotation is sure and says something new. */
void quotation_settle(const quotation *quotation, draft *draft);

#endif
