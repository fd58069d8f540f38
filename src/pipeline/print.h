/* What is printed in a picture: when it is read, and what a language model is told of it. */
#ifndef PIPELINE_PRINT_H
#define PIPELINE_PRINT_H

#include "pipeline/picture.h"

/* Fills in the picture's `print`, if the caller asked for it or a language model may need it. That
 * model is shown the picture again if the print is not upright. */
void read_print(picture *picture);
/* As far as can be told without reading it. */
bool may_have_print(const picture *picture);
bool has_printed_words(const picture *picture);
/* The print for a language model to answer from, or NULL if it is to get none. */
const char *print_to_show(picture *picture);
/* Sentences that tell it so. */
const char *note_on_print(picture *picture, const char *shown);
/* Fits the maps of that model's finished text to the picture as it is, and to its words' boxes. */
void place_maps(picture *picture, caption_result *result);

#endif
