/* Ward's clustering (1963), which joins the two groups whose mean loses least of their tokens. */
#include "encoder/merging.h"

#include <math.h>
#include <string.h>

enum { FEWEST_GROUPS = 2 }; /* a spared token, and all the others */
enum { STRIP = 4 * PANEL };

merge_plan read_merge_plan(model_reader *reader, const char *key, int blocks) {
    merge_plan plan = {.spared = NO_TOKEN, .size_power = 1};
    const cJSON *list = member(member(reader->file->header, "merging"), key);
    if (!list || !require(reader, cJSON_IsArray(list) && cJSON_GetArraySize(list) == blocks,
                          "merging.%s needs a number for each block", key))
        return plan;
    for (int block = 0; block < blocks; block++)
        plan.kept[block] = (int)read_float(reader, cJSON_GetArrayItem(list, block),
                                           "a number of tokens to keep", FEWEST_GROUPS, MAX_CELLS);
    return plan;
}

static size_t cost_stride(const token_groups *self) {
    return round_up(self->count, PANEL);
}

static float *costs_of(const token_groups *self, int group) {
    return self->costs + group * cost_stride(self);
}

token_groups token_groups_new(const kernels *kernels, int tokens, int width, arena *arena) {
    size_t stride = round_up(tokens, PANEL);
    return (token_groups){
        .kernels = kernels,
        .tokens = tokens,
        .width = width,
        .group_of = arena_alloc(arena, tokens, sizeof(int)),
        .sizes = new_rows(arena, 1, tokens),
        .lengths = new_rows(arena, 1, tokens),
        .bias = new_rows(arena, 1, tokens),
        .fates = arena_alloc(arena, tokens, sizeof(int)),
        .nearest = arena_alloc(arena, tokens, sizeof(int)),
        .costs = new_rows(arena, tokens, stride),
        .columns = new_rows(arena, width, stride),
    };
}

void groups_reset(token_groups *self) {
    self->count = self->tokens;
    for (int token = 0; token < self->tokens; token++) {
        self->group_of[token] = token;
        self->sizes[token] = 1;
    }
}

/* Leaves each pair's dot product in `costs`. Half of them are mirrored from the other half. */
static void multiply_rows(const token_groups *self, float *rows) {
    size_t count = self->count, stride = cost_stride(self), width = self->width;
    for (size_t first = 0; first < width; first += PANEL)
        for (size_t group = 0; group < count; group++)
            for (size_t i = first; i < first + PANEL; i++)
                self->columns[i * stride + group] = rows[group * width + i];
    for (size_t first = 0; first < count; first += STRIP) {
        size_t columns = MIN(STRIP, stride - first);
        self->kernels->mix_rows((matrix){rows, width}, (int)MIN(count, first + STRIP),
                                self->columns + first, stride, self->width, (int)columns,
                                (matrix){self->costs + first, stride});
    }
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < a; b++)
            self->costs[a * stride + b] = self->costs[b * stride + a];
}

static float length_from(float square) {
    return sqrtf(square + 1e-12f);
}

/* A pair's cost is its squared distance, weighted by its sizes. */
static void measure_costs(const token_groups *self, float *rows, const merge_plan *plan) {
    multiply_rows(self, rows);
    const float *sizes = self->sizes;
    float *squares = self->columns, *gains = squares + self->count;
    for (int group = 0; group < self->count; group++) {
        float square = costs_of(self, group)[group];
        self->lengths[group] = length_from(square);
        gains[group] = plan->by_direction ? 1 / self->lengths[group] : 1;
        squares[group] = plan->by_direction ? 1 : square;
    }
    if (plan->spared != NO_TOKEN)
        squares[self->group_of[plan->spared]] = INFINITY;
    for (int a = 0; a < self->count; a++) {
        float *costs = costs_of(self, a);
        for (int b = 0; b < self->count; b++) {
            float distance = squares[a] + squares[b] - 2 * costs[b] * (gains[a] * gains[b]);
            costs[b] = distance * (sizes[a] * sizes[b] / (sizes[a] + sizes[b]));
        }
    }
}

static void find_nearest(const token_groups *self, int group) {
    const float *costs = costs_of(self, group);
    int best = -1;
    for (int other = 0; other < self->count; other++)
        if (other != group && self->fates[other] == other &&
            (best < 0 || costs[other] < costs[best]))
            best = other;
    self->nearest[group] = best;
}

static float least_cost(const token_groups *self, int group) {
    return costs_of(self, group)[self->nearest[group]];
}

/* Lance and Williams's rule gives the new costs from the old. None falls below both of its own, so
 * only a group that was nearest to `a` or `b` needs to look again. */
static void update_costs(const token_groups *self, int a, int b) {
    float *of_a = costs_of(self, a), *of_b = costs_of(self, b), between = of_a[b];
    float size_a = self->sizes[a], size_b = self->sizes[b];
    for (int other = 0; other < self->count; other++) {
        float size = self->sizes[other];
        of_a[other] =
            ((size_a + size) * of_a[other] + (size_b + size) * of_b[other] - size * between) /
            (size_a + size_b + size);
    }
    for (int other = 0; other < self->count; other++) {
        int nearest = self->nearest[other];
        costs_of(self, other)[a] = of_a[other];
        if (self->fates[other] == other && (other == a || nearest == a || nearest == b))
            find_nearest(self, other);
    }
}

static void join_cheapest(token_groups *self, float *rows) {
    int best = 0; /* the first group always remains */
    for (int group = 1; group < self->count; group++)
        if (self->fates[group] == group && least_cost(self, group) < least_cost(self, best))
            best = group;
    int a = MIN(best, self->nearest[best]), b = MAX(best, self->nearest[best]);
    self->fates[b] = a;
    update_costs(self, a, b);
    self->sizes[a] += self->sizes[b];
    float share = self->sizes[b] / self->sizes[a], *mean = rows + (size_t)a * self->width;
    const float *joining = rows + (size_t)b * self->width;
    self->lengths[a] += share * (self->lengths[b] - self->lengths[a]);
    for (int i = 0; i < self->width; i++)
        mean[i] += share * (joining[i] - mean[i]);
}

/* A mean is shorter than what it is the mean of, so later blocks would change it more. */
static void move_at_full_length(const token_groups *self, float *rows, size_t to, size_t from) {
    const float *mean = rows + from * self->width;
    float gain = self->lengths[from] / length_from(self->kernels->dot(mean, mean, self->width));
    for (size_t i = 0; i < (size_t)self->width; i++)
        rows[to * self->width + i] = mean[i] * gain;
}

static void close_gaps(token_groups *self, float *rows, float size_power) {
    int *places = self->nearest, count = 0;
    for (int group = 0; group < self->count; group++) {
        if (self->fates[group] != group) {
            places[group] = places[self->fates[group]];
            continue;
        }
        move_at_full_length(self, rows, count, group);
        self->sizes[count] = self->sizes[group];
        /* In double, so that libm's last bit, which varies with the CPU, is rounded away. */
        self->bias[count] = (float)(size_power * log((double)self->sizes[count]));
        places[group] = count++;
    }
    for (int token = 0; token < self->tokens; token++)
        self->group_of[token] = places[self->group_of[token]];
    self->count = count;
}

void groups_merge(token_groups *self, float *rows, const merge_plan *plan, int block) {
    measure_costs(self, rows, plan);
    for (int group = 0; group < self->count; group++)
        self->fates[group] = group;
    for (int group = 0; group < self->count; group++)
        find_nearest(self, group);
    for (int left = self->count; left > plan->kept[block]; left--)
        join_cheapest(self, rows);
    close_gaps(self, rows, plan->size_power);
}

/* From the end, since no token comes before its group. */
void groups_spread(const token_groups *self, float *rows) {
    size_t width = self->width;
    for (size_t token = self->tokens - 1; token > 0; token--)
        if ((size_t)self->group_of[token] != token)
            memcpy(rows + token * width, rows + self->group_of[token] * width,
                   width * sizeof *rows);
}
