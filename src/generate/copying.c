#include "generate/copying.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { DIGITS_TO_COPY = 5, BYTES_TO_COPY = 10, LONGEST_PIECE = 64 };
static const float COPYING_BONUS = 4; /* to a logit */

static bool is_digit(char byte) {
    return isdigit((uint8_t)byte);
}

bool miscopies_number(const draft *self, const char *print, int token) {
    int digits = 0;
    while (digits < self->length && is_digit(self->text[self->length - 1 - digits]))
        digits++;
    if (digits < DIGITS_TO_COPY)
        return false;
    token_text next = bpe_text(&self->chat->tokenizer, token);
    bool goes_on = next.length > 0 && is_digit(next.bytes[0]), is_printed = false;
    for (const char *at = print; *at; at++) {
        if ((at > print && is_digit(at[-1])) ||
            strncmp(at, self->text + self->length - digits, digits) != 0)
            continue;
        if (goes_on ? at[digits] == next.bytes[0] : !is_digit(at[digits]))
            return false;
        is_printed = true;
    }
    return is_printed;
}

static char unwrapped(char byte) {
    return (char)(byte == '\n' ? ' ' : byte);
}

/* How many of the draft's last bytes also come just before `at`. */
static int shared_bytes(const draft *self, const char *print, const char *at) {
    int count = 0;
    while (count < self->length && at - count > print &&
           unwrapped(at[-1 - count]) == unwrapped(self->text[self->length - 1 - count]))
        count++;
    return count;
}

static int first_token_of(const bpe *tokenizer, const char *text) {
    char piece[LONGEST_PIECE + 1];
    int tokens[LONGEST_PIECE], length = 1;
    while (length < LONGEST_PIECE && text[length] && unwrapped(text[length]) != ' ')
        length++;
    while (length > 1 && ((uint8_t)text[length] & 0xc0) == 0x80)
        length--;
    snprintf(piece, sizeof piece, "%c%.*s", unwrapped(*text), length - 1, text + 1);
    bpe_encode(tokenizer, piece, tokens);
    return tokens[0];
}

int copied_token(const draft *self, const char *print, const float *logits, int chosen) {
    token_text own = bpe_text(&self->chat->tokenizer, chosen);
    /* Where the model would stop, it has copied as much as it needs. */
    if (own.length == 0 || strchr(".\"\n", own.bytes[0]))
        return chosen;
    int longest = BYTES_TO_COPY, best = chosen;
    float best_logit = -INFINITY;
    for (const char *at = print; *at; at++) {
        int shared = shared_bytes(self, print, at);
        if (shared < longest || ((uint8_t)*at & 0xc0) == 0x80)
            continue;
        int token = first_token_of(&self->chat->tokenizer, at);
        if (shared > longest || logits[token] > best_logit) {
            best = token;
            best_logit = logits[token];
        }
        longest = shared;
    }
    return best_logit + COPYING_BONUS > logits[chosen] ? best : chosen;
}
