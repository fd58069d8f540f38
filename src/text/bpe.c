#include "text/bpe.h"

#include <stdlib.h>
#include <string.h>

static bool is_token(const bpe *bpe, int token) {
    return token >= 0 && token < bpe->size;
}

merge_table read_merges(model_reader *reader, const char *name) {
    merge_table table;
    table.merges = (const bpe_merge *)read_int_table(reader, name, "merges", 4, &table.count);
    return table;
}

bool bpe_read(bpe *bpe, model_reader *reader, int size) {
    int byte_count, start_count;
    bpe->size = size;
    bpe->bytes = read_bytes_vector(reader, "tokenizer", "bytes", &byte_count);
    bpe->starts = read_int_table(reader, "tokenizer", "starts", 1, &start_count);
    bpe->table = read_merges(reader, "tokenizer");
    if (!require(reader, start_count == size + 1, "the tokenizer must have %d tokens", size))
        return false;
    memset(bpe->byte_tokens, -1, sizeof bpe->byte_tokens);
    for (int token = 0; token < size; token++) {
        int64_t start = bpe->starts[token], length = bpe->starts[token + 1] - start;
        if (!require(reader,
                     start >= 0 && length >= 0 && length <= LONGEST_TOKEN &&
                         start + length <= byte_count,
                     "token %d has a wrong place or length", token))
            return false;
        if (length == 1)
            bpe->byte_tokens[bpe->bytes[start]] = token;
    }
    for (int i = 0; i < bpe->table.count; i++) {
        int merged = bpe->table.merges[i].merged;
        if (!is_token(bpe, merged) || !bpe_text(bpe, merged).length)
            return require(reader, false, "merge %d makes no token", i);
    }
    return true;
}

token_text bpe_text(const bpe *bpe, int token) {
    return (token_text){(const char *)bpe->bytes + bpe->starts[token],
                        bpe->starts[token + 1] - bpe->starts[token]};
}

int compare_merges(const void *one, const void *other) {
    const bpe_merge *a = one, *b = other;
    if (a->left != b->left)
        return a->left < b->left ? -1 : 1;
    return (a->right > b->right) - (a->right < b->right);
}

static const bpe_merge *find_merge(merge_table table, const int *pair) {
    bpe_merge key = {.left = pair[0], .right = pair[1]};
    return bsearch(&key, table.merges, table.count, sizeof key, compare_merges);
}

int merge_tokens(merge_table table, int *tokens, int count) {
    const bpe_merge *merges[LONGEST_BPE_TEXT]; /* of each token with the next */
    for (int i = 0; i + 1 < count; i++)
        merges[i] = find_merge(table, tokens + i);
    for (;;) {
        int best = -1;
        for (int i = 0; i + 1 < count; i++)
            if (merges[i] && (best < 0 || merges[i]->rank < merges[best]->rank))
                best = i;
        if (best < 0)
            return count;
        tokens[best] = merges[best]->merged;
        count--;
        for (int i = best + 1; i < count; i++)
            tokens[i] = tokens[i + 1];
        for (int i = best + 1; i + 1 < count; i++)
            merges[i] = merges[i + 1];
        for (int i = MAX(best - 1, 0); i <= best && i + 1 < count; i++)
            merges[i] = find_merge(table, tokens + i);
    }
}

int bpe_encode_piece(const bpe *bpe, const char *piece, int length, int *tokens) {
    int count = 0;
    for (int at = 0; at < length; at++) {
        int token = bpe->byte_tokens[(uint8_t)piece[at]];
        if (token >= 0) /* the published tokenizer drops the others too */
            tokens[count++] = token;
    }
    return merge_tokens(bpe->table, tokens, count);
}

int bpe_encode(const bpe *bpe, const char *text, int *tokens) {
    int count = 0;
    while (*text) {
        int length = (int)pretoken_length(text);
        count += bpe_encode_piece(bpe, text, length, tokens + count);
        text += length;
    }
    return count;
}
