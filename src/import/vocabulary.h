/* What every kind of BPE in Hugging Face's tokenizer.json has: spellings, and their merges. */
#ifndef IMPORT_VOCABULARY_H
#define IMPORT_VOCABULARY_H

#include "model/writer.h"

typedef struct {
    const char *spelling;
    int id;
} spelt_token;

typedef struct {
    int size, count;
    spelt_token *entries;   /* [count], by spelling */
    const char **spellings; /* [size]; NULL for a control token */
    caption_error *error;
    arena arena;
} vocabulary;

#define UNUSABLE(self, ...) BAD_MODEL((self)->error, "tokenizer.json " __VA_ARGS__)

bool has_text(const cJSON *object, const char *key, const char *wanted);
/* -1 unless it is a number below `size`. */
int id_of(const cJSON *item, int size);

/* `size` and `error` are set beforehand. Added tokens are control tokens: all of them, or with
 * `only_special` those that are marked so. */
bool read_vocabulary(vocabulary *self, const cJSON *tokenizer, bool only_special);
/* -1 unless it is a token of text. */
int find_token(const vocabulary *self, const char *spelling);
/* As the tensor NAME.merges. */
bool add_merges(vocabulary *self, const cJSON *tokenizer, const char *name, model_writer *writer);

#endif
