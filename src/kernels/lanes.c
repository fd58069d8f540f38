#include "kernels/kernels.h"

#include <string.h>

enum { LANE_BUDGET = 128, LANES = 2 * PANEL };

/* Packed, each two bytes are a pair of weights, and a lane's pairs lie LANES apart. */
static inline bool runs_fit(const int8_t *weights, size_t size, int span) {
    int16_t most[LANES] = {0};
    for (const int8_t *end = weights + size; weights < end;) {
        int16_t positive[LANES] = {0}, negative[LANES] = {0}, pairs[LANES];
        for (int step = 0; step < span; step++, weights += sizeof pairs) {
            memcpy(pairs, weights, sizeof pairs);
            for (int lane = 0; lane < LANES; lane++) {
                int16_t low = (int16_t)(int8_t)pairs[lane], high = (int16_t)(pairs[lane] >> 8);
                positive[lane] = (int16_t)(positive[lane] + MAX(low, 0) + MAX(high, 0));
                negative[lane] = (int16_t)(negative[lane] - MIN(low, 0) - MIN(high, 0));
            }
        }
        for (int lane = 0; lane < LANES; lane++)
            most[lane] = MAX(most[lane], MAX(positive[lane], negative[lane]));
    }
    for (int lane = 0; lane < LANES; lane++)
        if (most[lane] > LANE_BUDGET)
            return false;
    return true;
}

bool lanes_fit(const layer *layer) {
    size_t size = (size_t)round_up(layer->outputs, PANEL) * layer->depth;
    if (layer->group_scales)
        return kernels_supported(0)->groups_fit(layer->packed, size);
    /* A constant span lets the compiler keep the sums in registers. */
    return layer->span == 1 ? runs_fit(layer->packed, size, 1) : runs_fit(layer->packed, size, 4);
}
