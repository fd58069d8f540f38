/* What else the model might have written where it began a word. */
#ifndef RUNNERS_UP_H
#define RUNNERS_UP_H

#include "search/options.h"

/* More than are shown, since the chosen token is among them, and some are no words. */
enum { LIKELY_TOKENS = 8 };

/* Of one step, the likeliest first. */
typedef struct {
    int count;
    int tokens[LIKELY_TOKENS];
    float log_probabilities[LIKELY_TOKENS];
} likely_tokens;

void find_likely_tokens(const float *logits, int size, float normaliser, likely_tokens *likely);

/* Adds a copy of the text, unless the word has it already, has enough, or it is banned. */
void offer_runner_up(caption_word *word, const char *text, float log_probability,
                     const caption_options *options, arena *arena);
void add_runner_up(caption_word *word, const char *text, float probability, arena *arena);

/* Written without a branch, so that a scan can pass over a few logits at once. */
static inline bool any_above(const float *values, int count, float threshold) {
    int found = 0;
    for (int i = 0; i < count; i++)
        found |= values[i] > threshold;
    return found;
}

#endif
