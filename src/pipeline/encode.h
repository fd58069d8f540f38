/* From a picture to what a model sees of it. */
#ifndef PIPELINE_ENCODE_H
#define PIPELINE_ENCODE_H

#include "pipeline/picture.h"

/* Makes the language model's grid and views from `image`, in place of any earlier ones: the whole
 * of it or the options' region, and any tiles. */
void show_to_language_model(picture *picture, const caption_image *image);

#endif
