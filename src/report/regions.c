#include "report/regions.h"

#include <math.h>

static const float TINT = 0.3f, DIMMING = 0.75f;
static const float LEAST_ISLAND = 0.35f; /* of the weight of the region's main part */

/* Where a pixel lies among the cells: a cubic B-spline, whose outlines have no corners. */
typedef struct {
    int cells[4];
    float weights[4];
} spline_taps;

typedef struct {
    int width, height;
    uint8_t *owners; /* [height][width]: the highest map */
    float *leads;    /* [height][width]: over zero and over the next map; negative outside */
} partition;

static bool wins_cell(const region *regions, int count, int index, int cell) {
    bool wins = regions[index].levels[cell] > 0;
    for (int other = 0; other < count; other++)
        wins &= regions[index].levels[cell] >= regions[other].levels[cell];
    return wins;
}

/* Each cell that is an island's gets the lowest number among its cells. Others hold -1. */
static void join_islands(int *islands, int rows, int columns) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (int cell = 0; cell < rows * columns; cell++) {
            int neighbours[] = {cell % columns > 0 ? cell - 1 : -1, cell - columns};
            for (int i = 0; i < COUNT_OF(neighbours); i++) {
                int other = neighbours[i];
                if (other < 0 || MIN(islands[cell], islands[other]) < 0)
                    continue;
                has_changed |= islands[cell] != islands[other];
                islands[cell] = islands[other] = MIN(islands[cell], islands[other]);
            }
        }
    }
}

static void sink_small_islands(region *regions, int count, int index, int rows, int columns) {
    int cells = rows * columns;
    float *levels = regions[index].levels, heaviest = 0;
    SCOPED int *islands = must(calloc(cells, sizeof *islands));
    SCOPED float *weights = must(calloc(cells, sizeof *weights));
    for (int cell = 0; cell < cells; cell++)
        islands[cell] = wins_cell(regions, count, index, cell) ? cell : -1;
    join_islands(islands, rows, columns);
    for (int cell = 0; cell < cells; cell++) {
        if (islands[cell] < 0)
            continue;
        weights[islands[cell]] += levels[cell];
        heaviest = MAX(heaviest, weights[islands[cell]]);
    }
    for (int cell = 0; cell < cells; cell++)
        if (islands[cell] >= 0 && weights[islands[cell]] < LEAST_ISLAND * heaviest)
            levels[cell] *= -1;
}

static spline_taps taps_at(int pixel, int pixels, int cells) {
    float place = ((float)pixel + 0.5f) * (float)cells / (float)pixels - 0.5f;
    float t = place - floorf(place), s = 1 - t;
    spline_taps taps = {.weights = {s * s * s / 6, (t * t * (3 * t - 6) + 4) / 6,
                                    (s * s * (3 * s - 6) + 4) / 6, t * t * t / 6}};
    for (int i = 0; i < 4; i++)
        taps.cells[i] = MAX(0, MIN((int)floorf(place) - 1 + i, cells - 1));
    return taps;
}

static float mix(const spline_taps *taps, const float *values, size_t stride) {
    const int *at = taps->cells;
    const float *weights = taps->weights;
    return weights[0] * values[at[0] * stride] + weights[1] * values[at[1] * stride] +
           weights[2] * values[at[2] * stride] + weights[3] * values[at[3] * stride];
}

static void share_out(partition *self, const region *regions, int count, int rows, int columns) {
    size_t width = self->width;
    SCOPED float *wide =
        must(malloc(sizeof *wide * count * rows * width)); /* [count][rows][width] */
    for (size_t x = 0; x < width; x++) {
        spline_taps taps = taps_at((int)x, self->width, columns);
        for (size_t row = 0; row < (size_t)count * rows; row++)
            wide[row * width + x] =
                mix(&taps, regions[row / rows].levels + row % rows * columns, 1);
    }
    for (size_t y = 0; y < (size_t)self->height; y++) {
        spline_taps taps = taps_at((int)y, self->height, rows);
        for (size_t x = 0; x < width; x++) {
            float best = -INFINITY, second = 0;
            int owner = 0;
            for (int i = 0; i < count; i++) {
                float level = mix(&taps, wide + (size_t)i * rows * width + x, width);
                second = MAX(second, MIN(best, level));
                owner = level > best ? i : owner;
                best = MAX(best, level);
            }
            self->owners[y * width + x] = (uint8_t)owner;
            self->leads[y * width + x] = best - second;
        }
    }
}

static float lead_of(const partition *self, int owner, size_t at) {
    return self->owners[at] == owner ? self->leads[at] : -fabsf(self->leads[at]);
}

/* In pixels, from the edge of its region inwards: the lead over its slope. */
static float distance_at(const partition *self, int x, int y) {
    size_t width = self->width, at = y * width + x;
    int owner = self->owners[at];
    float across =
        lead_of(self, owner, at + (x + 1 < self->width)) - lead_of(self, owner, at - (x > 0));
    float down = lead_of(self, owner, y + 1 < self->height ? at + width : at) -
                 lead_of(self, owner, y > 0 ? at - width : at);
    return 2 * self->leads[at] / (sqrtf(across * across + down * down) + 1e-9f);
}

static void paint(canvas *photo, const partition *parts, region *regions, float line) {
    for (int y = 0; y < photo->height; y++)
        for (int x = 0; x < photo->width; x++) {
            size_t at = (size_t)y * photo->width + x;
            uint8_t *pixel = photo->pixels + at * 3;
            float lead = parts->leads[at];
            if (!(lead > 0)) {
                for (int c = 0; c < 3; c++)
                    pixel[c] = (uint8_t)((float)pixel[c] * DIMMING);
                continue;
            }
            region *own = &regions[parts->owners[at]];
            if (lead > own->depth)
                *own = (region){own->levels, own->colour, lead, x, y};
            float distance = distance_at(parts, x, y), inside = MIN(distance, 1);
            float outline = MAX(0, MIN(line + 1 - distance, 1));
            float opacity = inside * (TINT + (1 - TINT) * outline);
            float light = (DIMMING + (1 - DIMMING) * inside) * (1 - opacity);
            for (int c = 0; c < 3; c++)
                pixel[c] = (uint8_t)((float)pixel[c] * light + (float)own->colour[c] * opacity);
        }
}

static void climb_to_edge(const partition *parts, int index, region *own) {
    while (own->y > 0 && lead_of(parts, index, (size_t)own->y * parts->width + own->x) > 0)
        own->y--;
}

bool draw_regions(canvas *photo, region *regions, int count, int rows, int columns, float line,
                  caption_error *error) {
    if (count == 0)
        return true;
    size_t pixels = (size_t)photo->width * photo->height;
    SCOPED float *leads = malloc(pixels * (sizeof *leads + 1)); /* the owners follow them */
    if (!leads)
        return OUT_OF_MEMORY(error);
    partition parts = {photo->width, photo->height, (uint8_t *)(leads + pixels), leads};
    for (int i = count - 1; i >= 0; i--)
        sink_small_islands(regions, count, i, rows, columns);
    share_out(&parts, regions, count, rows, columns);
    paint(photo, &parts, regions, line);
    for (int i = 0; i < count; i++)
        climb_to_edge(&parts, i, &regions[i]);
    return true;
}
