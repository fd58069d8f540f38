#include "kernels/int16_layout.h"

static int16_layout padded(int count, int width) {
    int16_layout at = {.width = round_up(width, 4 * PANEL), .tokens = round_up(count, 4 * PANEL)};
    at.key_stride = at.tokens + PANEL;
    at.value_stride = at.width + PANEL;
    at.weight_stride = at.tokens / 2 + PANEL;
    at.product_stride = MAX(at.tokens, at.width) + PANEL;
    return at;
}

size_t int16_attention_size(int count, int width) {
    int16_layout at = padded(count, width);
    size_t pairs = at.width / 2 * at.key_stride + at.tokens / 2 * at.value_stride;
    pairs += MOST_QUERY_ROWS * (at.width / 2 + at.weight_stride);
    size_t floats = at.tokens + at.width + MOST_QUERY_ROWS * at.product_stride;
    return pairs * sizeof(int32_t) + floats * sizeof(float);
}

int16_layout lay_out_int16(int count, int width, void *workspace) {
    int16_layout at = padded(count, width);
    at.keys = workspace;
    at.values = at.keys + at.width / 2 * at.key_stride;
    at.queries = at.values + at.tokens / 2 * at.value_stride;
    at.weights = at.queries + MOST_QUERY_ROWS * at.width / 2;
    at.key_steps = (float *)(at.weights + MOST_QUERY_ROWS * at.weight_stride);
    at.value_steps = at.key_steps + at.tokens;
    at.products = at.value_steps + at.width;
    return at;
}
