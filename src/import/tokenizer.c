#include "import/tokenizer.h"

#include "text/bpe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { MOST_MERGES = 1 << 20, LONGEST_SPELLING = 2 * LONGEST_TOKEN };

typedef struct {
    const char *spelling;
    int id;
} entry;

typedef struct {
    int size, count;
    entry *entries;         /* [count], by spelling */
    const char **spellings; /* [size]; NULL for a control token */
    caption_error *error;
    arena arena;
} vocabulary;

#define UNUSABLE(self, ...) BAD_MODEL((self)->error, "tokenizer.json " __VA_ARGS__)

static bool has_text(const cJSON *object, const char *key, const char *wanted) {
    const char *text = cJSON_GetStringValue(member(object, key));
    return text && strcmp(text, wanted) == 0;
}

/* Whether it cuts and encodes text as text/bpe.c does. */
static bool is_our_kind(const cJSON *tokenizer) {
    const cJSON *steps = member(member(tokenizer, "pre_tokenizer"), "pretokenizers");
    const cJSON *digits = cJSON_GetArrayItem(steps, 0), *bytes = cJSON_GetArrayItem(steps, 1);
    bool cuts_digits =
        has_text(digits, "type", "Digits") && cJSON_IsTrue(member(digits, "individual_digits"));
    /* `transformers` 5 saves it again without the digits' step, but the model learnt with it. */
    bool is_resaved = has_text(member(tokenizer, "pre_tokenizer"), "type", "ByteLevel");
    return has_text(member(tokenizer, "model"), "type", "BPE") &&
           (is_resaved || (cuts_digits && has_text(bytes, "type", "ByteLevel")));
}

static int id_of(const cJSON *item, int size) {
    double id = cJSON_GetNumberValue(item);
    return id >= 0 && id < size ? (int)id : -1;
}

int find_control_token(const cJSON *tokenizer, const char *text) {
    const cJSON *token;
    cJSON_ArrayForEach(token, member(tokenizer, "added_tokens")) {
        if (has_text(token, "content", text))
            return id_of(member(token, "id"), MAX_OUTPUTS);
    }
    return -1;
}

static int compare_entries(const void *one, const void *other) {
    return strcmp(((const entry *)one)->spelling, ((const entry *)other)->spelling);
}

static bool read_vocabulary(vocabulary *self, const cJSON *tokenizer) {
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
        self->entries[self->count++] = (entry){item->string, id};
        self->spellings[id] = item->string;
    }
    cJSON_ArrayForEach(item, member(tokenizer, "added_tokens")) {
        int id = id_of(member(item, "id"), self->size);
        if (id >= 0)
            self->spellings[id] = NULL;
    }
    qsort(self->entries, self->count, sizeof *self->entries, compare_entries);
    return true;
}

/* GPT-2 spells each unprintable byte as a character from U+0100 on, in their order. -1 if none. */
static int byte_of(int32_t character) {
    int next_stand_in = 0x100;
    for (int byte = 0; byte < 256; byte++) {
        bool is_printable = (byte > ' ' && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
        if (character == (is_printable ? byte : next_stand_in++))
            return byte;
    }
    return -1;
}

static bool add_bytes(vocabulary *self, model_writer *writer) {
    size_t room = 1;
    for (int id = 0; id < self->size; id++)
        room += self->spellings[id] ? strlen(self->spellings[id]) : 0;
    uint8_t *bytes = arena_alloc(&self->arena, room, 1);
    int32_t *starts = arena_alloc(&self->arena, self->size + 1, sizeof *starts), end = 0;
    if (self->arena.failed)
        return OUT_OF_MEMORY(self->error);
    for (int id = 0; id < self->size; id++) {
        for (const char *at = self->spellings[id]; at && *at;) {
            int32_t character;
            ptrdiff_t length = utf8proc_iterate((const uint8_t *)at, -1, &character);
            int byte = length > 0 ? byte_of(character) : -1;
            if (byte < 0 || end - starts[id] == LONGEST_TOKEN || end == MAX_OUTPUTS)
                return UNUSABLE(self, "has a token, number %d, that is not of bytes or is too long",
                                id);
            bytes[end++] = (uint8_t)byte;
            at += length;
        }
        starts[id + 1] = end;
    }
    writer_add_tensor(writer, "tokenizer", "bytes", "uint8", bytes, 1, MAX(end, 1), 0);
    writer_add_tensor(writer, "tokenizer", "starts", "int32", starts, sizeof *starts,
                      self->size + 1, 0);
    return true;
}

/* -1 unless it is a token of text. */
static int find_token(const vocabulary *self, const char *spelling) {
    const entry *found =
        bsearch(&(entry){spelling, 0}, self->entries, self->count, sizeof *found, compare_entries);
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

static bool add_merges(vocabulary *self, const cJSON *listed, model_writer *writer) {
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
    writer_add_tensor(writer, "tokenizer", "merges", "int32", merges, sizeof(int32_t), count, 4);
    return true;
}

static bool convert(vocabulary *self, const cJSON *tokenizer, model_writer *writer) {
    if (!is_our_kind(tokenizer))
        return UNUSABLE(self, "is not SmolLM2's kind of byte-level BPE");
    if (!read_vocabulary(self, tokenizer))
        return false;
    if (!add_bytes(self, writer))
        return false;
    return add_merges(self, member(member(tokenizer, "model"), "merges"), writer);
}

bool convert_tokenizer(const cJSON *tokenizer, int size, model_writer *writer,
                       caption_error *error) {
    vocabulary self = {size, .error = error};
    bool converted = convert(&self, tokenizer, writer);
    arena_free(&self.arena);
    return converted;
}
