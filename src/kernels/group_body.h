/* Keeps the sums of a group's lanes within 16 bits, under the rules of vector_body.h. */
#include "kernels/vector_body.h"

/* Packed, each two bytes are a pair of weights, and a lane's next pair is a line further. */
typedef uint16_t pairs __attribute__((vector_size(sizeof(ints))));
typedef int16_t signed_pairs __attribute__((vector_size(sizeof(ints))));
enum { LINE_BYTES = 4 * PANEL, PACKED_GROUP_BYTES = SCALE_GROUP * PANEL };

static const float TINY = 1e-15f; /* whose square is still a normal number, and so quick */

/* Groups are rounded eight at a time, so that what is summed across a vector is summed for all
 * eight at once. A vector then holds one number for each group, in the order 0, 2, 4, 6, 1, 3... */
enum { GROUPS_AT_ONCE = SUM_PARTS };
typedef int32_t part_ints __attribute__((vector_size(sizeof(sum_parts))));

#ifdef __clang__
#define PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (part_ints){__VA_ARGS__})
#endif

INLINE int place_of(int group) {
    return group / 2 + group % 2 * 4;
}

/* Their sum, or else the larger. */
INLINE sum_parts combined(sum_parts a, sum_parts b, bool adds) {
    if (adds)
        return a + b;
#ifdef __AVX__
    return _mm256_max_ps(a, b);
#else
    part_ints mask = a > b;
    return (sum_parts)((mask & (part_ints)a) | (~mask & (part_ints)b));
#endif
}

INLINE sum_parts bounded_size(sum_parts x) {
    const sum_parts most = 1e18f - (sum_parts){0};
    x = combined((sum_parts)((part_ints)x & INT32_MAX), TINY - (sum_parts){0}, false);
#ifdef __AVX__
    return _mm256_min_ps(x, most);
#else
    return -combined(-x, -most, false);
#endif
}

/* Parts 0, 1, 4 and 5 of a group are its first lane, and the others its second. */
INLINE void combine_lanes(const sum_parts parts[GROUPS_AT_ONCE], bool adds, sum_parts lanes[2]) {
    sum_parts twos[4], fours[2];
    UNROLLED for (size_t i = 0; i < 4; i++) {
        sum_parts a = parts[2 * i], b = parts[2 * i + 1];
        twos[i] = combined(PICK(a, b, 0, 1, 2, 3, 8, 9, 10, 11),
                           PICK(a, b, 4, 5, 6, 7, 12, 13, 14, 15), adds);
    }
    UNROLLED for (size_t i = 0; i < 2; i++) {
        sum_parts a = twos[2 * i], b = twos[2 * i + 1];
        fours[i] = combined(PICK(a, b, 0, 2, 8, 10, 4, 6, 12, 14),
                            PICK(a, b, 1, 3, 9, 11, 5, 7, 13, 15), adds);
    }
    lanes[0] = PICK(fours[0], fours[1], 0, 2, 8, 10, 4, 6, 12, 14);
    lanes[1] = PICK(fours[0], fours[1], 1, 3, 9, 11, 5, 7, 13, 15);
}

/* The finest at which each value fits a byte, and each lane its length. */
INLINE sum_parts group_steps(const float *values, int count) {
    sum_parts sizes[GROUPS_AT_ONCE], squares[GROUPS_AT_ONCE], largest[2], lengths[2];
    UNROLLED for (int group = 0; group < GROUPS_AT_ONCE; group++) {
        const float *own = values + (size_t)MIN(group, count - 1) * SCALE_GROUP;
        UNROLLED for (int i = 0; i < SCALE_GROUP; i += SUM_PARTS) {
            sum_parts size;
            memcpy(&size, own + i, sizeof size);
            size = bounded_size(size);
            sizes[group] = i ? combined(size, sizes[group], false) : size;
            squares[group] = i ? squares[group] + size * size : size * size;
        }
    }
    combine_lanes(sizes, false, largest);
    combine_lanes(squares, true, lengths);
    sum_parts length = combined(lengths[0], lengths[1], false);
#ifdef __AVX__
    length = _mm256_sqrt_ps(length);
#else
    for (int i = 0; i < SUM_PARTS; i++)
        length[i] = sqrtf(length[i]);
#endif
    return combined(combined(largest[0], largest[1], false) * (1.f / 127),
                    length * (1.f / (LONGEST_INPUT_LANE - LANE_ROUNDING)), false);
}

INLINE void round_groups(const float *values, int count, input_group *groups, size_t apart) {
    sum_parts steps = group_steps(values, count), gains = 1 / steps;
    sum_parts sums[GROUPS_AT_ONCE] = {0}, lanes[2];
    UNROLLED for (int group = 0; group < count; group++) {
        floats sum = splat(0);
        UNROLLED for (int i = 0; i < SCALE_GROUP; i += LANES) {
            floats own = load(values + (size_t)group * SCALE_GROUP + i, LANES, 0);
            floats levels = clamp(own * gains[place_of(group)], -127, 127) + ROUNDER;
            store_low_bytes(groups[group * apart].bytes + i, LANES, (ints)levels);
            sum = i ? sum + (levels - ROUNDER) : levels - ROUNDER;
        }
        sums[group] = accumulate(sums[group], sum);
    }
    combine_lanes(sums, true, lanes);
    part_ints first = __builtin_convertvector(lanes[0] * -WEIGHT_RAISE, part_ints);
    part_ints second = __builtin_convertvector(lanes[1] * -WEIGHT_RAISE, part_ints);
    UNROLLED for (int group = 0; group < count; group++) {
        input_group *own = &groups[group * apart];
        int at = place_of(group);
        own->step = steps[at];
        own->offset = first[at] + second[at];
        own->lane_offsets[0] = (uint16_t)first[at];
        own->lane_offsets[1] = (uint16_t)second[at];
    }
}

static void quantise_groups(const float *values, int count, input_group *groups, size_t apart) {
    size_t group = 0, all = count / SCALE_GROUP;
    for (; group + GROUPS_AT_ONCE <= all; group += GROUPS_AT_ONCE)
        round_groups(values + group * SCALE_GROUP, GROUPS_AT_ONCE, groups + group * apart, apart);
    if (group < all)
        round_groups(values + group * SCALE_GROUP, (int)((all - group) % GROUPS_AT_ONCE),
                     groups + group * apart, apart);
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
