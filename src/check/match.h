/* How well a text fits a picture, by a model that has a text tower. See docs/checking.md. */
#ifndef MATCH_H
#define MATCH_H

#include "decoder/memory.h"
#include "encoder/text_tower.h"

/* What such a model has learnt of its own logits. */
typedef struct {
    float gain, shift;   /* from a logit to the log-odds that are a match */
    float mismatch;      /* a match below this is doubted */
    float poor;          /* and below this, "auto" asks for other drafts */
    float quick_bonus;   /* added to the quick caption's logit when drafts are compared */
    float sentence_loss; /* the most that a later sentence may take from the first one's logit */
    float unsure_word;   /* the probability below which a telling word ends its sentence */
    /* From the logarithm of a tag's probability, its name's fit and 1, to its log-odds. */
    float tag_weights[3];
    float query_gain, query_shift; /* from a logit to the log-odds that a search has found it */
    float alike;                   /* the cosine from which two pictures are */
} match_rules;

match_rules match_rules_read(model_reader *reader);

/* One caller's buffers. */
typedef struct {
    const match_rules *rules;
    text_embedder *embedder;
    memory_head memory;
} matcher;

/* A picture that texts can be matched with. */
typedef struct {
    matcher *matcher; /* NULL if there is none */
    const float *vector;
} match_target;

matcher *matcher_new(const match_rules *rules, text_tower *tower, const memory_spec *memory,
                     const machine *machine, arena *arena, caption_error *error);
/* `grid` is of the matcher's own model, and `cell_bias` may be NULL. The matcher's memory holds
 * this picture's scores until the next call. */
bool match_target_init(match_target *target, matcher *matcher, const float *grid,
                       const float *cell_bias, arena *arena, caption_error *error);
/* The tower's own log-odds. Only a text's first fifty words or so count. */
bool match_logit(const match_target *target, const char *text, float *logit, caption_error *error);
caption_verdict verdict_on(const match_rules *rules, float logit);
float sigmoid_of(double log_odds);

#endif
