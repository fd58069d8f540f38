#include "import/tokenizer.h"
#include "import/vocabulary.h"
#include "text/gemma.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

/* Whether it encodes text as text/gemma.c does. */
static bool is_our_kind(const cJSON *tokenizer) {
    const cJSON *model = member(tokenizer, "model"), *normaliser = member(tokenizer, "normalizer");
    return has_text(model, "type", "BPE") && cJSON_IsTrue(member(model, "byte_fallback")) &&
           has_text(member(normaliser, "pattern"), "String", " ") &&
           has_text(normaliser, "content", "\u2581");
}

/* UTF-8 sorts as its characters do, so the table comes out in order. */
static bool add_characters(vocabulary *self, model_writer *writer) {
    character_token *table = arena_alloc(&self->arena, self->count, sizeof *table);
    if (!table)
        return OUT_OF_MEMORY(self->error);
    int count = 0;
    for (int i = 0; i < self->count; i++) {
        spelt_token entry = self->entries[i];
        int32_t character;
        ptrdiff_t length = utf8proc_iterate((const uint8_t *)entry.spelling, -1, &character);
        if (length == (ptrdiff_t)strlen(entry.spelling) && self->spellings[entry.id])
            table[count++] = (character_token){character, entry.id};
    }
    if (count == 0)
        return UNUSABLE(self, "has no token of one character");
    writer_add_tensor(writer, GEMMA_TENSORS, "characters", "int32", table, sizeof(int32_t), count,
                      2);
    return true;
}

static bool add_bytes(const vocabulary *self, model_writer *writer) {
    int32_t tokens[256];
    for (int byte = 0; byte < COUNT_OF(tokens); byte++) {
        char spelling[16];
        snprintf(spelling, sizeof spelling, "<0x%02X>", byte);
        tokens[byte] = find_token(self, spelling);
        if (tokens[byte] < 0) /* Gemma has only the character for a tab */
            tokens[byte] = find_token(self, (char[]){(char)byte, '\0'});
        if (tokens[byte] < 0)
            return UNUSABLE(self, "has no token for the byte %d", byte);
    }
    writer_add_tensor(writer, GEMMA_TENSORS, "bytes", "int32", tokens, sizeof *tokens,
                      COUNT_OF(tokens), 0);
    return true;
}

static bool add_members(const vocabulary *self, const cJSON *tokenizer, model_writer *writer) {
    int end = find_control_token(tokenizer, "<eos>"), pad = find_control_token(tokenizer, "<pad>");
    if (MIN(end, pad) < 0 || MAX(end, pad) >= self->size)
        return UNUSABLE(self, "lacks <eos> or <pad>");
    cJSON *section = cJSON_GetObjectItemCaseSensitive(writer->header, "text");
    writer->failed |= !cJSON_AddNumberToObject(section, "end", end);
    writer->failed |= !cJSON_AddNumberToObject(section, "pad", pad);
    cJSON *whole = cJSON_AddObjectToObject(section, "whole_tokens");
    writer->failed |= !whole;
    const cJSON *token;
    cJSON_ArrayForEach(token, member(tokenizer, "added_tokens")) {
        int id = id_of(member(token, "id"), self->size);
        if (id >= 0 && self->spellings[id] && *self->spellings[id])
            writer->failed |= !cJSON_AddNumberToObject(whole, self->spellings[id], id);
    }
    return true;
}

static bool convert(vocabulary *self, const cJSON *tokenizer, model_writer *writer) {
    if (!is_our_kind(tokenizer))
        return UNUSABLE(self, "is not Gemma's kind of BPE");
    if (!read_vocabulary(self, tokenizer, true))
        return false;
    if (!add_characters(self, writer))
        return false;
    if (!add_bytes(self, writer))
        return false;
    if (!add_members(self, tokenizer, writer))
        return false;
    return add_merges(self, tokenizer, GEMMA_TENSORS, writer);
}

bool convert_gemma_tokenizer(const cJSON *tokenizer, int size, model_writer *writer,
                             caption_error *error) {
    vocabulary self = {size, .error = error};
    bool converted = convert(&self, tokenizer, writer);
    arena_free(&self.arena);
    return converted;
}
