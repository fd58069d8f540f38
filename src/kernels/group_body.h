/* Keeps the sums of a group's lanes within 16 bits, under the rules of vector_body.h. */
#include "kernels/vector_body.h"

/* Packed, each two bytes are a pair of weights, and a lane's next pair is a line further. */
typedef uint16_t pairs __attribute__((vector_size(sizeof(ints))));
typedef int16_t signed_pairs __attribute__((vector_size(sizeof(ints))));
enum { LINE_BYTES = 4 * PANEL, PACKED_GROUP_BYTES = SCALE_GROUP * PANEL };

static const float TINY = 1e-15f; /* whose square is still a normal number, and so quick */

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
        size = clamp(size, TINY, 1e18f);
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

static bool groups_fit(const int8_t *weights, size_t size) {
    pairs faults = {0};
    for (size_t group = 0; group < size; group += PACKED_GROUP_BYTES)
        for (size_t lane = 0; lane < LINE_BYTES; lane += sizeof(pairs)) {
            pairs squares = {0}, both;
            UNROLLED for (size_t at = lane; at < lane + PACKED_GROUP_BYTES; at += LINE_BYTES) {
                memcpy(&both, weights + group + at, sizeof both);
                pairs low = (both & 255) - WEIGHT_RAISE, high = (both >> 8) - WEIGHT_RAISE;
                squares += low * low + high * high;
                faults |= (both | (both - 0x0101)) & 0x8080; /* a byte outside 1 to 127 */
            }
            faults |= (pairs)(squares > LONGEST_WEIGHT_LANE * LONGEST_WEIGHT_LANE);
        }
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++)
        if (faults[i])
            return false;
    return true;
}

/* Stores the sums of a vector of lanes, and raises `longest` to their squared lengths. */
INLINE void measure_lanes(const int8_t *weights, int16_t *lane_sums, floats longest[2]) {
    pairs sums = {0}, both;
    unsigned_ints squares[2] = {0};
    UNROLLED for (size_t at = 0; at < PACKED_GROUP_BYTES; at += LINE_BYTES) {
        memcpy(&both, weights + at, sizeof both);
        pairs low = (pairs)((signed_pairs)(both << 8) >> 8),
              high = (pairs)((signed_pairs)both >> 8);
        unsigned_ints two_lanes = (unsigned_ints)(low * low + high * high);
        squares[0] += two_lanes & 0xffff;
        squares[1] += two_lanes >> 16;
        sums += low + high;
    }
    memcpy(lane_sums, &sums, sizeof sums);
    for (int lane = 0; lane < 2; lane++)
        longest[lane] = larger(__builtin_convertvector((ints)squares[lane], floats), longest[lane]);
}

static void bound_lanes(const layer *layer, lane_bounds bounds) {
    size_t groups = layer->depth / SCALE_GROUP, panels = divide_up(layer->outputs, PANEL);
    for (size_t group = 0; group < groups; group++) {
        floats longest[2] = {splat(1), splat(1)};
        for (size_t at = group; at < panels * groups; at += groups)
            for (size_t output = 0; output < PANEL; output += LANES)
                measure_lanes(layer->packed + at * PACKED_GROUP_BYTES + output * 4,
                              bounds.sums + (at * PANEL + output) * 2, longest);
        for (int i = 0; i < PANEL; i++) {
            float room = (INT16_MAX - 1) / sqrtf(largest_lane(longest[i / 2 % 2])) - LANE_ROUNDING;
            bounds.gains[group * PANEL + i] = 1 / (room * room);
        }
    }
}

/* Each position gets its lane's, summed in one order at every width. */
INLINE floats squared_lengths(const float *values) {
    floats squares[SCALE_GROUP / LANES];
    UNROLLED for (size_t v = 0; v < SCALE_GROUP / LANES; v++) {
        floats lanes = load(values + v * LANES, LANES, 0) + TINY;
        squares[v] = lanes * lanes;
    }
    UNROLLED for (int apart = SCALE_GROUP / LANES / 2; apart > 0; apart /= 2) {
        UNROLLED for (int v = 0; v < apart; v++) {
            squares[v] += squares[v + apart];
        }
    }
    UNROLLED for (int apart = LANES / 2; apart >= 4; apart /= 2) {
        squares[0] += swapped(squares[0], apart);
    }
    return squares[0] + swapped(squares[0], 1);
}

static float least_step(const float *values, int count, const float *gains) {
    floats most = splat(0);
    for (int start = 0; start < count; start += SCALE_GROUP, gains += PANEL)
        most = larger(squared_lengths(values + start) * load(gains, LANES, 0), most);
    return sqrtf(largest_lane(most)) + TINY;
}

#define GROUP_KERNELS                                                                              \
    .quantise_groups = quantise_groups, .groups_fit = groups_fit, .bound_lanes = bound_lanes,      \
    .least_step = least_step
