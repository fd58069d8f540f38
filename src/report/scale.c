#include "report/scale.h"

#include <math.h>

enum { STOP_SPACING = 15 };

/* Every fifteenth colour of Inferno, by Nathaniel Smith and Stefan van der Walt (CC0). */
static const uint8_t STOPS[][3] = {{0, 0, 4},       {10, 7, 34},    {30, 12, 69},   {56, 9, 98},
                                   {81, 14, 108},   {105, 22, 110}, {128, 31, 108}, {152, 39, 102},
                                   {176, 49, 91},   {198, 61, 77},  {217, 77, 61},  {233, 97, 43},
                                   {244, 121, 24},  {250, 148, 7},  {252, 176, 20}, {248, 205, 55},
                                   {242, 234, 105}, {252, 255, 164}};

uint8_t attention_level(float attention, int cells) {
    double doublings = log2((double)attention * cells / SCALE_LOWEST);
    return (uint8_t)lround(255 * fmin(fmax(doublings / SCALE_DOUBLINGS, 0), 1));
}

void level_colour(int level, uint8_t rgb[3]) {
    int past = level % STOP_SPACING;
    const uint8_t *low = STOPS[level / STOP_SPACING],
                  *high = STOPS[level / STOP_SPACING + (past > 0)];
    for (int channel = 0; channel < 3; channel++)
        rgb[channel] =
            (uint8_t)(low[channel] + (high[channel] - low[channel]) * past / STOP_SPACING);
}
