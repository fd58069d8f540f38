/* Keeps both sides of a grouped product within their budgets, under the rules of vector_body.h. */
#include "kernels/vector_body.h"

/* Positions 0, 1, 4, 5... of a group are its first lane, and the others its second. */
INLINE float lane_total(sum_parts x, int lane) {
    return (x[2 * lane] + x[2 * lane + 4]) + (x[2 * lane + 1] + x[2 * lane + 5]);
}

/* The finest at which each value fits a byte, and each lane its length. */
INLINE float group_step(const float *values) {
    floats sizes = splat(0);
    sum_parts squares = {0};
    UNROLLED for (int i = 0; i < SCALE_GROUP; i += LANES) {
        floats size = (floats)((ints)load(values + i, LANES, 0) & INT32_MAX);
        size = clamp(size, 1e-15f, 1e18f); /* so that its square is a normal number */
        sizes = larger(size, sizes);
        squares = accumulate(squares, size * size);
    }
    float length = sqrtf(MAX(lane_total(squares, 0), lane_total(squares, 1)));
    floats by_length = splat(length * (1.f / (LONGEST_INPUT_LANE - LANE_ROUNDING)));
    return largest_lane(larger(sizes * (1.f / 127), by_length));
}

/* In two passes, so that no group waits for the square root of the one before. */
static void quantise_groups(const float *values, int count, input_group *groups, size_t apart) {
    for (int start = 0; start < count; start += SCALE_GROUP)
        groups[start / SCALE_GROUP * apart].step = group_step(values + start);
    for (int start = 0; start < count; start += SCALE_GROUP) {
        input_group *group = &groups[start / SCALE_GROUP * apart];
        float gain = 1 / group->step;
        sum_parts sum = {0};
        UNROLLED for (int i = 0; i < SCALE_GROUP; i += LANES) {
            floats levels = clamp(load(values + start + i, LANES, 0) * gain, -127, 127) + ROUNDER;
            store_low_bytes(group->bytes + i, LANES, (ints)levels);
            sum = accumulate(sum, levels - ROUNDER);
        }
        group->offset = 0;
        for (int lane = 0; lane < 2; lane++) {
            int32_t offset = -WEIGHT_RAISE * (int32_t)lane_total(sum, lane);
            group->offset += offset;
            group->lane_offsets[lane] = (uint16_t)offset;
        }
    }
}

/* Packed, each two bytes are a pair of weights, and a lane's pairs lie a panel's lanes apart. */
static bool groups_fit(const int8_t *weights, size_t size) {
    typedef uint16_t pairs __attribute__((vector_size(sizeof(ints))));
    const size_t apart = 2 * PANEL * sizeof(uint16_t), group_bytes = (size_t)PANEL * SCALE_GROUP;
    pairs faults = {0};
    for (size_t group = 0; group < size; group += group_bytes)
        for (size_t lane = 0; lane < apart; lane += sizeof(pairs)) {
            pairs squares = {0}, both;
            UNROLLED for (size_t at = lane; at < lane + group_bytes; at += apart) {
                memcpy(&both, weights + group + at, sizeof both);
                pairs low = (both & 255) - WEIGHT_RAISE, high = (both >> 8) - WEIGHT_RAISE;
                squares += low * low + high * high;
                faults |= (both | (both - 0x0101)) & 0x8080; /* a byte outside 1 to 127 */
            }
            faults |= (pairs)(squares > LONGEST_WEIGHT_LANE * LONGEST_WEIGHT_LANE);
        }
    return memcmp(&faults, &(pairs){0}, sizeof faults) == 0;
}

#define GROUP_KERNELS .quantise_groups = quantise_groups, .groups_fit = groups_fit
