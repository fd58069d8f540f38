/* Constrained decoding: a model may write only tokens after which its text can still become a value
 * of the caller's schema. */
#ifndef JSON_RULES_H
#define JSON_RULES_H

#include "generate/shape.h"
#include "text/bpe.h"

typedef struct json_rules json_rules;

/* For a text of up to `most_tokens`. `answers` take the place of the shapes that have a question.
 * NULL if memory runs out. */
json_rules *json_rules_new(const shape *root, const shape *answers, int most_tokens, arena *arena);
/* The likeliest token that may come next, or -1 if the vocabulary has none. The end token stands
 * for the newline after the value. In a hurry, strings and lists close as soon as they may. */
int json_rules_choose(json_rules *rules, const bpe *tokenizer, int end_token, const float *logits,
                      bool hurries);
/* Takes the token that was chosen. */
void json_rules_add(json_rules *rules, token_text token);
void json_rules_restart(json_rules *rules);

/* Whether the text so far is a value. A number may still grow. */
bool json_rules_is_whole(json_rules *rules);
/* Where the innermost open string or list starts in the text, or 0 if there is none. */
int json_rules_open_part(const json_rules *rules);
bool json_rules_is_open(const json_rules *rules, int start);
/* Whether the open string, as it stands, is already in a list whose items must differ. */
bool json_rules_repeats_item(const json_rules *rules);

#endif
