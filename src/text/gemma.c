#include "text/gemma.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { SPACE_MARK = 0x2581, BYTE_ORDER_MARK = 0xfeff, NEXT_LINE = 0x85, LONGEST_CHARACTER = 4 };
/* Merging takes time as the square of this. It holds more than 63 of the longest words' tokens. */
enum { MOST_BYTES = 4096 };
_Static_assert(MOST_BYTES + LONGEST_CHARACTER <= LONGEST_BPE_TEXT, "merge_tokens has its limit");

gemma_tokenizer gemma_read(model_reader *reader, int size) {
    const cJSON *section = member(reader->file->header, "text"), *token;
    gemma_tokenizer self = {.whole_tokens = member(section, "whole_tokens")};
    self.end = read_int(reader, section, "end", 0, size - 1);
    self.pad = read_int(reader, section, "pad", 0, size - 1);
    cJSON_ArrayForEach(token, self.whole_tokens) {
        require(reader, token->string && *token->string, "a whole token must be text");
    }
    int byte_count;
    self.byte_tokens = read_int_table(reader, GEMMA_TENSORS, "bytes", 1, &byte_count);
    require(reader, byte_count == 256, "the tokenizer must have a token for each byte");
    self.characters = (const character_token *)read_int_table(reader, GEMMA_TENSORS, "characters",
                                                              2, &self.character_count);
    self.table = read_merges(reader, GEMMA_TENSORS);
    return self;
}

static int32_t plain_character(int32_t character, void *unused) {
    (void)unused;
    utf8proc_category_t category = utf8proc_category(character);
    bool is_space = (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP) ||
                    (character >= '\t' && character <= '\r') || character == NEXT_LINE ||
                    character == BYTE_ORDER_MARK;
    return is_space ? ' ' : utf8proc_tolower(character);
}

static void squeeze_spaces(char *text) {
    char *end = text;
    for (const char *at = text + strspn(text, " "); *at; at++)
        if (*at != ' ' || (at[1] != ' ' && at[1] != '\0'))
            *end++ = *at;
    *end = '\0';
}

/* The longest that starts the text, or NULL. */
static const cJSON *find_whole_token(const gemma_tokenizer *self, const char *text) {
    const cJSON *best = NULL, *token;
    cJSON_ArrayForEach(token, self->whole_tokens) {
        if (*token->string != *text || strncmp(text, token->string, strlen(token->string)) != 0)
            continue;
        if (!best || strlen(token->string) > strlen(best->string))
            best = token;
    }
    return best;
}

static int compare_characters(const void *one, const void *other) {
    const character_token *a = one, *b = other;
    return (a->character > b->character) - (a->character < b->character);
}

/* Returns how many tokens it takes. */
static int spell_character(const gemma_tokenizer *self, int32_t character, int *tokens) {
    character_token key = {.character = character == ' ' ? SPACE_MARK : character};
    const character_token *found =
        bsearch(&key, self->characters, self->character_count, sizeof key, compare_characters);
    if (found) {
        *tokens = found->token;
        return 1;
    }
    uint8_t bytes[LONGEST_CHARACTER];
    int count = (int)utf8proc_encode_char(key.character, bytes);
    for (int i = 0; i < count; i++)
        tokens[i] = self->byte_tokens[bytes[i]];
    return count;
}

/* Returns their number. */
static int find_tokens(const gemma_tokenizer *self, const char *text, int *tokens) {
    int settled = 0, waiting = 0; /* those that wait to be merged follow the settled ones */
    for (const char *at = text; *at && at - text < MOST_BYTES && settled + waiting < MOST_BYTES;) {
        const cJSON *whole = find_whole_token(self, at);
        if (whole) {
            settled += merge_tokens(self->table, tokens + settled, waiting);
            waiting = 0;
            tokens[settled++] = whole->valueint;
            at += strlen(whole->string);
            continue;
        }
        int32_t character;
        ptrdiff_t size = utf8proc_iterate((const uint8_t *)at, -1, &character);
        if (size < 0) /* only a faulty whole token ends within a character */
            break;
        waiting += spell_character(self, character, tokens + settled + waiting);
        at += size;
    }
    return settled + merge_tokens(self->table, tokens + settled, waiting);
}

bool gemma_encode(const gemma_tokenizer *self, const char *text, int *tokens, int length,
                  caption_error *error) {
    uint8_t *plain;
    ptrdiff_t outcome = utf8proc_map_custom((const uint8_t *)text, 0, &plain,
                                            UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE,
                                            plain_character, NULL);
    if (outcome == UTF8PROC_ERROR_NOMEM)
        return OUT_OF_MEMORY(error);
    if (outcome < 0)
        return BAD_INPUT(error, "the text is not UTF-8");
    squeeze_spaces((char *)plain);
    int found[MOST_BYTES + LONGEST_CHARACTER];
    int count = find_tokens(self, (const char *)plain, found);
    free(plain);
    count = MIN(count, length - 1);
    memcpy(tokens, found, count * sizeof *tokens);
    tokens[count++] = self->end;
    while (count < length)
        tokens[count++] = self->pad;
    return true;
}
