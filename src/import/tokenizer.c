#include "import/tokenizer.h"

#include "import/vocabulary.h"
#include "text/bpe.h"

#include <string.h>
#include <utf8proc.h>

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

int find_control_token(const cJSON *tokenizer, const char *text) {
    const cJSON *token;
    cJSON_ArrayForEach(token, member(tokenizer, "added_tokens")) {
        if (has_text(token, "content", text))
            return id_of(member(token, "id"), MAX_OUTPUTS);
    }
    return -1;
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

static bool convert(vocabulary *self, const cJSON *tokenizer, model_writer *writer) {
    if (!is_our_kind(tokenizer))
        return UNUSABLE(self, "is not SmolLM2's kind of byte-level BPE");
    if (!read_vocabulary(self, tokenizer, false))
        return false;
    if (!add_bytes(self, writer))
        return false;
    return add_merges(self, tokenizer, "tokenizer", writer);
}

bool convert_tokenizer(const cJSON *tokenizer, int size, model_writer *writer,
                       caption_error *error) {
    vocabulary self = {size, .error = error};
    bool converted = convert(&self, tokenizer, writer);
    arena_free(&self.arena);
    return converted;
}
