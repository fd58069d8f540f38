/* Plain C for any CPU. */
#include "kernels/tile.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { TILE_ROWS = 16, TILE_PANELS = 1, CHUNK = 256 };

static void finish_row(const int8_product *product, int row, int panel, const int32_t *sums) {
    const layer *layer = product->layer;
    uint8_t *output = row_at(product->output, row);
    for (int i = 0, channel = panel * PANEL; i < PANEL; i++, channel++) {
        float value = (float)sums[i];
        if (product->codings) {
            byte_coding coding = product->codings[row];
            value = (value - coding.zero * product->weight_sums[channel]) * coding.step;
        }
        value = value * layer->scale[channel] + layer->bias[channel];
        if (product->residual.base)
            value +=
                (float)row_at(product->residual, row)[channel] * layer->residual_scale[channel];
        if (product->float_output)
            memcpy(output + channel * sizeof value, &value, sizeof value);
        else
            output[channel] = (uint8_t)(((value > 0 ? MIN(value, 255) : 0) + ROUNDER) - ROUNDER);
    }
}

/* Compilers turn dot products of 16-bit rows into SSE2's or NEON's widening multiplies. */
static void add_chunk(const int8_product *product, int row, int rows, size_t at, int length,
                      const int8_t *packed, int32_t sums[][PANEL]) {
    int16_t weights[PANEL][CHUNK], input[CHUNK];
    for (int k = 0; k < length; k += GROUP)
        for (int i = 0; i < PANEL; i++)
            for (int j = 0; j < GROUP; j++)
                weights[i][k + j] = (int16_t)*packed++;
    for (int r = 0; r < rows; r++) {
        const uint8_t *bytes = row_at(product->input, row + r) + at;
        for (int k = 0; k < length; k++)
            input[k] = bytes[k];
        for (int i = 0; i < PANEL; i++)
            for (int k = 0; k < length; k++)
                sums[r][i] += input[k] * weights[i][k];
    }
}

static void u8s8_16x16_portable(const int8_product *product, int row, int rows, int panel) {
    int32_t sums[TILE_ROWS][PANEL] = {0};
    const int8_t *packed = panel_at(product->layer, panel);
    int length = product->layer->depth / product->segments;
    for (size_t segment = 0; segment < (size_t)product->segments; segment++)
        for (int k = 0; k < length; k += CHUNK)
            add_chunk(product, row, rows, segment * product->segment_stride + k,
                      MIN(CHUNK, length - k), packed + (segment * length + k) * PANEL, sums);
    for (int r = 0; r < rows; r++)
        finish_row(product, row + r, panel, sums[r]);
}

static void multiply(const int8_product *product, product_block block) {
    for (int row = block.first_row; row < block.end_row; row += TILE_ROWS)
        for (int panel = block.first_panel; panel < block.end_panel; panel++)
            u8s8_16x16_portable(product, row, MIN(TILE_ROWS, block.end_row - row), panel);
}

enum { GROUPED_ROWS = 8, GROUPED_PANELS = 1 };

INLINE void s8u7_8x16_portable(const grouped_tile *tile) {
    float totals[GROUPED_ROWS][PANEL] = {0};
    const int8_t *packed = tile->weights;
    for (size_t group = 0; group < tile->groups; group++) {
        int16_t weights[PANEL][SCALE_GROUP], input[SCALE_GROUP];
        for (int k = 0; k < SCALE_GROUP; k += GROUP)
            for (int i = 0; i < PANEL * GROUP; i++)
                weights[i / GROUP][k + i % GROUP] = (int16_t)(*packed++ - WEIGHT_RAISE);
        for (size_t r = 0; r < (size_t)tile->rows; r++) {
            const input_group *own = &tile->input[group * tile->input_stride + r];
            for (int k = 0; k < SCALE_GROUP; k++)
                input[k] = (int16_t)own->bytes[k];
            for (int i = 0; i < PANEL; i++) {
                int32_t sum = 0;
                for (int k = 0; k < SCALE_GROUP; k++)
                    sum += input[k] * weights[i][k];
                totals[r][i] += (float)sum * tile->scales[group * PANEL + i] * own->step;
            }
        }
    }
    for (size_t r = 0; r < (size_t)tile->rows; r++)
        for (int i = 0; i < PANEL; i++)
            tile->output[r * tile->output_stride + i] = totals[r][i] + tile->bias[i];
}

#define MULTIPLY_GROUPED_TILE s8u7_8x16_portable
#include "kernels/grouped_loop.h"

/* Every x86-64 has an instruction for this, which compilers do not find. */
INLINE ints add_pair_products(ints sums, ints a, ints b) {
#ifdef __SSE2__
    union {
        ints whole;
        __m128i halves[2];
    } left = {a}, right = {b};
    for (int half = 0; half < 2; half++)
        left.halves[half] = _mm_madd_epi16(left.halves[half], right.halves[half]);
    return sums + left.whole;
#else
    for (int i = 0; i < LANES; i++)
        sums[i] += (int16_t)a[i] * (int16_t)b[i] + (a[i] >> 16) * (b[i] >> 16);
    return sums;
#endif
}

#include "kernels/kernel_set.h"

const kernels kernels_portable = KERNEL_SET("portable");
