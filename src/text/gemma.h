/* Gemma's tokenizer, which SigLIP 2 reads with: byte-pair encoding of characters, and of bytes
 * where a character has no token. Its tables are used where they lie in the file. */
#ifndef GEMMA_H
#define GEMMA_H

#include "text/bpe.h"

#define GEMMA_TENSORS "text.tokenizer"

typedef struct {
    int32_t character, token;
} character_token;

typedef struct {
    int end, pad;
    int character_count;
    const character_token *characters; /* in order */
    const int32_t *byte_tokens;        /* [256] */
    const cJSON *whole_tokens;         /* such as "<b>", which are found before any merging */
    merge_table table;
} gemma_tokenizer;

/* `size` is the number of the model's tokens. */
gemma_tokenizer gemma_read(model_reader *reader, int size);

/* Fills `length` tokens as SigLIP 2 learnt them: the text in lower case, with single spaces, cut
 * to fit; then the end token, and padding. No text makes a control token. It fails unless the text
 * is UTF-8. The tables are not searched for faults, so a token may be out of range. */
bool gemma_encode(const gemma_tokenizer *tokenizer, const char *text, int *tokens, int length,
                  caption_error *error);

#endif
