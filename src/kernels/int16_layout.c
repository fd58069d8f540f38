#include "kernels/int16_layout.h"

static int16_layout padded(int count, int width) {
    size_t tokens = round_up(count, 2 * PANEL);
    return (int16_layout){round_up(width, 2 * PANEL), tokens, .key_stride = tokens + PANEL};
}

size_t int16_attention_size(int count, int width) {
    int16_layout at = padded(count, width);
    size_t pairs = at.width / 2 * (at.key_stride + at.tokens + QUERY_ROWS);
    pairs += QUERY_ROWS * at.tokens / 2;
    size_t floats = at.tokens + at.width + QUERY_ROWS * MAX(at.tokens, at.width);
    return pairs * sizeof(int32_t) + floats * sizeof(float);
}

int16_layout lay_out_int16(int count, int width, void *workspace) {
    int16_layout at = padded(count, width);
    at.keys = workspace;
    at.values = at.keys + at.width / 2 * at.key_stride;
    at.queries = at.values + at.tokens / 2 * at.width;
    at.weights = at.queries + QUERY_ROWS * at.width / 2;
    at.key_steps = (float *)(at.weights + QUERY_ROWS * at.tokens / 2);
    at.value_steps = at.key_steps + at.tokens;
    at.products = at.value_steps + at.width;
    return at;
}
