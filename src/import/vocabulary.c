#include "import/vocabulary.h"

#include "text/bpe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MERGES = 1 << 20, LONGEST_SPELLING = 2 * LONGEST_TOKEN };

bool has_text(const cJSON *object, const char *key, const char *wanted) {
    const char *text = cJSON_GetStringValue(member(object, key));
    return text && strcmp(text, wanted) == 0;
}

int id_of(const cJSON *item, int size) {
    double id = cJSON_GetNumberValue(item);
    return id >= 0 && id < size ? (int)id : -1;
}

static int compare_entries(const void *one, const void *other) {
    return strcmp(((const spelt_token *)one)->spelling, ((const spelt_token *)other)->spelling);
}

bool read_vocabulary(vocabulary *self, const cJSON *tokenizer, bool only_special) {
    const cJSON *listed = member(member(tokenizer, "model"), "vocab"), *item;
    if (!cJSON_IsObject(listed) || !listed->child)
        return UNUSABLE(self, "has no vocabulary");
    self->entries = arena_alloc(&self->arena, cJSON_GetArraySize(listed), sizeof *self->entries);
    self->spellings = arena_alloc(&self->arena, self->size, sizeof *self->spellings);
    if (self->arena.failed)
        return OUT_OF_MEMORY(self->error);
    cJSON_ArrayForEach(item, listed) {
        int id = id_of(item, self->size);
        if (id < 0 || strlen(item->string) > LONGEST_SPELLING)
            return UNUSABLE(self, "has a token that is too long, or beyond the model's %d",
                            self->size);
        self->entries[self->count++] = (spelt_token){item->string, id};
        self->spellings[id] = item->string;
    }
    cJSON_ArrayForEach(item, member(tokenizer, "added_tokens")) {
        int id = id_of(member(item, "id"), self->size);
        if (id >= 0 && (!only_special || cJSON_IsTrue(member(item, "special"))))
            self->spellings[id] = NULL;
    }
    qsort(self->entries, self->count, sizeof *self->entries, compare_entries);
    return true;
}

int find_token(const vocabulary *self, const char *spelling) {
    const spelt_token *found = bsearch(&(spelt_token){spelling, 0}, self->entries, self->count,
                                       sizeof *found, compare_entries);
    bool is_text = found && self->spellings[found->id] && *self->spellings[found->id];
    return is_text ? found->id : -1;
}

/* A merge is ["a", "b"], or in older files "a b". */
static bool read_merge(const vocabulary *self, const cJSON *item, bpe_merge *merge) {
    char text[2 * LONGEST_SPELLING + 2] = "";
    const char *left = cJSON_GetStringValue(cJSON_GetArrayItem(item, 0));
    const char *right = cJSON_GetStringValue(cJSON_GetArrayItem(item, 1));
    if (left && right)
        snprintf(text, sizeof text, "%s %s", left, right);
    else if (cJSON_IsString(item))
        snprintf(text, sizeof text, "%s", item->valuestring);
    char *space = strchr(text, ' ');
    if (!space)
        return false;
    *space = '\0';
    merge->left = find_token(self, text);
    merge->right = find_token(self, space + 1);
    memmove(space, space + 1, strlen(space + 1) + 1);
    merge->merged = find_token(self, text);
    return merge->left >= 0 && merge->right >= 0 && merge->merged >= 0;
}

bool add_merges(vocabulary *self, const cJSON *tokenizer, const char *name, model_writer *writer) {
    const cJSON *listed = member(member(tokenizer, "model"), "merges");
    int count = cJSON_GetArraySize(listed), rank = 0;
    if (count < 1 || count > MOST_MERGES)
        return UNUSABLE(self, "has no merges, or too many");
    bpe_merge *merges = arena_alloc(&self->arena, count, sizeof *merges);
    if (!merges)
        return OUT_OF_MEMORY(self->error);
    for (const cJSON *item = listed->child; item; item = item->next, rank++) {
        merges[rank].rank = rank;
        if (!read_merge(self, item, &merges[rank]))
            return UNUSABLE(self, "has a merge, number %d, of tokens that it lacks", rank);
    }
    qsort(merges, count, sizeof *merges, compare_merges);
    writer_add_tensor(writer, name, "merges", "int32", merges, sizeof(int32_t), count, 4);
    return true;
}
