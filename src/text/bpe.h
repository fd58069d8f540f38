/* Byte-level byte-pair encoding (Radford et al. 2019), with each digit apart, as SmolLM2 has it. */
#ifndef BPE_H
#define BPE_H

#include "model/reader.h"

/* Encoding one word takes time as the square of its length. */
enum { LONGEST_BPE_TEXT = 8192, LONGEST_TOKEN = 256 };

typedef struct {
    int32_t left, right, rank, merged;
} bpe_merge;

typedef struct {
    const bpe_merge *merges; /* by left, then right */
    int count;
} merge_table;

typedef struct {
    int size;
    const uint8_t *bytes;
    const int32_t *starts; /* [size + 1], into `bytes` */
    merge_table table;
    int byte_tokens[256]; /* -1 for a byte that the vocabulary lacks */
} bpe;

/* A control token has no bytes, so no text is ever encoded as one. */
typedef struct {
    const char *bytes;
    int length;
} token_text;

merge_table read_merges(model_reader *reader, const char *name);
bool bpe_read(bpe *bpe, model_reader *reader, int size);
token_text bpe_text(const bpe *bpe, int token);
/* `text` is UTF-8 of at most LONGEST_BPE_TEXT bytes, and `tokens` has room for one a byte. Returns
 * their number. */
int bpe_encode(const bpe *bpe, const char *text, int *tokens);
/* The same for one of the pieces that pretoken_length measures. */
int bpe_encode_piece(const bpe *bpe, const char *piece, int length, int *tokens);
int compare_merges(const void *one, const void *other);
/* Merges the pair of the lowest rank, the leftmost first, until none is left. There are at most
 * LONGEST_BPE_TEXT tokens. Returns how many remain. */
int merge_tokens(merge_table table, int *tokens, int count);

/* The length in bytes of the piece that starts the text. No token spans two pieces. */
size_t pretoken_length(const char *text);

#endif
