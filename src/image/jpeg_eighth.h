/* At an eighth of its size, each pixel of a JPEG is the mean of one block. libjpeg works out every
 * term of the block to get that one, which takes four times as long as passing over them. */
#ifndef JPEG_EIGHTH_H
#define JPEG_EIGHTH_H

#include <stdbool.h>
#include <stdint.h>

struct jpeg_decompress_struct;

/* Fills the RGB pixels of a started decompression, if it is of a sound baseline colour JPEG at that
 * size. Otherwise the codec is still as it was, so that it can read the file or say what is wrong.
 */
bool jpeg_read_eighth(const struct jpeg_decompress_struct *codec, int threads, uint8_t *pixels);

#endif
