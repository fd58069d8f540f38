/* Heatmaps of words that are printed in the picture, made from their boxes. */
#ifndef PRINT_MAPS_H
#define PRINT_MAPS_H

#include "search/result.h"

/* The share of the words' boxes that lies in each cell of the result's maps, in its arena; or NULL
 * if memory runs out. */
const float *map_of_boxes(caption_result *result, const reading *print, int first, int count);
/* Gives such a map to each telling word of the text that was recognised. Where a word is printed
 * more than once, it takes the place that has most of its neighbours too. */
bool map_printed_words(caption_result *result, const reading *print);
/* For a text about a picture that was turned upright: turns its maps back. They must be square. */
bool turn_maps_back(caption_result *result, int turn);

#endif
