#include "search/runners_up.h"

#include "search/names.h"

#include <math.h>
#include <string.h>

enum { SCAN_CHUNK = 128 };
static const float FAINTEST = -6.9077553f; /* the logarithm of one chance in 1,000 */

static void insert(likely_tokens *likely, int token, float log_probability) {
    float *logs = likely->log_probabilities;
    if (likely->count == LIKELY_TOKENS && log_probability <= logs[LIKELY_TOKENS - 1])
        return;
    int at = likely->count < LIKELY_TOKENS ? likely->count++ : LIKELY_TOKENS - 1;
    for (; at > 0 && log_probability > logs[at - 1]; at--) {
        likely->tokens[at] = likely->tokens[at - 1];
        logs[at] = logs[at - 1];
    }
    likely->tokens[at] = token;
    logs[at] = log_probability;
}

void find_likely_tokens(const float *logits, int size, float normaliser, likely_tokens *likely) {
    float least = normaliser + FAINTEST;
    likely->count = 0;
    for (int chunk = 0; chunk < size; chunk += SCAN_CHUNK) {
        int end = MIN(chunk + SCAN_CHUNK, size);
        if (!any_above(logits + chunk, end - chunk, least))
            continue;
        for (int token = chunk; token < end; token++)
            if (logits[token] > least)
                insert(likely, token, logits[token] - normaliser);
    }
}

void add_runner_up(caption_word *word, const char *text, float probability, arena *arena) {
    char *copy = arena_alloc(arena, strlen(text) + 1, 1);
    if (!copy)
        return;
    memcpy(copy, text, strlen(text) + 1);
    word->runners_up[word->runner_up_count++] = (caption_runner_up){copy, probability};
}

void offer_runner_up(caption_word *word, const char *text, float log_probability,
                     const caption_options *options, arena *arena) {
    if (word->runner_up_count == CAPTION_MAX_RUNNERS_UP)
        return;
    if (strcmp(text, word->text) == 0 || holds_banned_word(options, text))
        return;
    for (int i = 0; i < word->runner_up_count; i++)
        if (strcmp(text, word->runners_up[i].text) == 0)
            return;
    add_runner_up(word, text, (float)exp((double)log_probability), arena);
}
