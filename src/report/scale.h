/* The one colour scale of every heatmap. It is fixed, so that diffuse attention looks diffuse. */
#ifndef SCALE_H
#define SCALE_H

#include <stdint.h>

/* Levels 0 to 255 run evenly from half of a uniform map's attention, through five doublings. */
enum { SCALE_DOUBLINGS = 5, SCALE_OPACITY_PERCENT = 55 };
#define SCALE_LOWEST 0.5

uint8_t attention_level(float attention, int cells);
void level_colour(int level, uint8_t rgb[3]);

#endif
