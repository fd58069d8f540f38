#include "check/match.h"

#include <math.h>
#include <string.h>

static const float LARGEST = 1000;

static float read_rule(model_reader *reader, const char *key, float least, float most) {
    const cJSON *section = member(reader->file->header, "match");
    return read_float(reader, member(section, key), key, least, most);
}

match_rules match_rules_read(model_reader *reader) {
    match_rules rules;
    rules.gain = read_rule(reader, "gain", 0, LARGEST);
    rules.shift = read_rule(reader, "shift", -LARGEST, LARGEST);
    rules.mismatch = read_rule(reader, "mismatch", 0, 1);
    rules.poor = read_rule(reader, "poor", 0, 1);
    rules.quick_bonus = read_rule(reader, "quick_bonus", -LARGEST, LARGEST);
    rules.sentence_loss = read_rule(reader, "sentence_loss", -LARGEST, LARGEST);
    rules.unsure_word = read_rule(reader, "unsure_word", 0, 1);
    rules.tag_weights[0] = read_rule(reader, "tag_word", -LARGEST, LARGEST);
    rules.tag_weights[1] = read_rule(reader, "tag_score", -LARGEST, LARGEST);
    rules.tag_weights[2] = read_rule(reader, "tag_shift", -LARGEST, LARGEST);
    /* A model with no numbers for queries judges them as it does captions. */
    const cJSON *query = member(reader->file->header, "query");
    rules.query_gain = rules.gain;
    rules.query_shift = rules.shift;
    rules.alike = 0.5f;
    if (query) {
        rules.alike = read_float(reader, member(query, "alike"), "alike", 0, 0.99f);
        rules.query_gain = read_float(reader, member(query, "gain"), "gain", 0, LARGEST);
        rules.query_shift = read_float(reader, member(query, "shift"), "shift", -LARGEST, LARGEST);
    }
    return rules;
}

matcher *matcher_new(const match_rules *rules, text_tower *tower, const memory_spec *memory,
                     const machine *machine, arena *arena, caption_error *error) {
    text_embedder *embedder = text_embedder_new(tower, machine, arena, error);
    if (!embedder)
        return NULL;
    if (text_vector_width(embedder) != memory->shape.width) {
        (void)BAD_MODEL(error, "the text tower and the memory of names differ in width");
        return NULL;
    }
    matcher *self = arena_alloc(arena, 1, sizeof *self);
    memory_head head = memory_head_new(memory, machine, arena);
    if (arena->failed) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    *self = (matcher){rules, embedder, head};
    return self;
}

bool match_target_init(match_target *target, matcher *matcher, const float *grid,
                       const float *cell_bias, arena *arena, caption_error *error) {
    size_t width = matcher->memory.spec->shape.width;
    float *vector = new_rows(arena, 1, width);
    if (!vector)
        return OUT_OF_MEMORY(error);
    memory_score(&matcher->memory, grid, cell_bias);
    memcpy(vector, matcher->memory.vector, width * sizeof *vector);
    *target = (match_target){matcher, vector};
    return true;
}

bool match_logit(const match_target *target, const char *text, float *logit, caption_error *error) {
    const float *vector = text_embed_quickly(target->matcher->embedder, text, error);
    if (!vector)
        return false;
    *logit = text_match_logit(target->matcher->embedder, target->vector, vector);
    return true;
}

/* In double, so that libm's last bit, which varies with the CPU, is rounded away. */
float sigmoid_of(double log_odds) {
    return isnan(log_odds) ? 0 : (float)(1 / (1 + exp(-log_odds)));
}

caption_verdict verdict_on(const match_rules *rules, float logit) {
    float match = sigmoid_of((double)rules->gain * logit + rules->shift);
    return (caption_verdict){match, match < rules->mismatch ? "mismatch" : NULL};
}
