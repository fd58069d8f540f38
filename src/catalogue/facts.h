/* What a file says of itself, with no model's help. */
#ifndef FACTS_H
#define FACTS_H

#include "platform/files.h"
#include "report/photo_words.h"

/* Changes with a file's size or its time of modification. */
int64_t stamp_of(const file_info *info);
/* Of all its bytes, which is how a moved file is recognised. */
bool digest_of(const char *path, int64_t *digest, caption_error *error);

/* A person's words. The caller frees both. */
typedef struct {
    char *caption; /* or NULL */
    char *tags;    /* JSON with the lists "kept" and "removed", or NULL if both are empty */
} own_words;

/* A sidecar that cannot be read gives no words, and a message. */
bool own_words_read(own_words *words, const char *path, listings *listings, caption_error *error);
void own_words_free(own_words *words);
/* A person's keywords, or else the model's tags without those that they took out. The caller frees
 * the list. */
cJSON *shown_tags(const char *own_tags, const cJSON *model_tags);
bool is_listed(const cJSON *list, const char *text);

#endif
