/* A stored vector is a byte for each value, which stands for that byte times the vector's step. */
#ifndef VECTORS_H
#define VECTORS_H

#include "catalogue/index.h"

/* Both return the step. */
float vector_as_bytes(const float *vector, int width, int8_t *bytes);
float vector_as_words(const float *vector, int width, int16_t *words);
int64_t whole_product(const int16_t *words, const int8_t *bytes, int width);

/* That of a photo, or of the scene that stands for a video. False if the id has none. It lies
 * between db_begin and db_finish. */
bool load_vector(caption_index *index, int64_t id, float *vector);

#endif
