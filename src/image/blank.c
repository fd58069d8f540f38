/* A blank picture is one colour or an even gradient, give or take a sensor's noise. */
#include "image/image.h"

#include <math.h>

/* Averaging over blocks evens noise out, but leaves a mark as small as a word of print. */
enum { BLOCKS = 28, MOST_LEVELS_OFF = 10 };

static double block_mean(const caption_image *image, int row, int column, int channel) {
    int top = row * image->height / BLOCKS, left = column * image->width / BLOCKS;
    int bottom = MAX(top + 1, (row + 1) * image->height / BLOCKS);
    int right = MAX(left + 1, (column + 1) * image->width / BLOCKS);
    int sum = 0;
    for (size_t y = top; y < (size_t)bottom; y++)
        for (size_t x = left; x < (size_t)right; x++)
            sum += image->pixels[(y * image->width + x) * 3 + channel];
    return (double)sum / ((bottom - top) * (right - left));
}

static bool is_plane(const caption_image *image, int channel) {
    const double middle = (BLOCKS - 1) / 2.0, count = BLOCKS * BLOCKS;
    const double squares = count * (count - 1) / 12; /* of all blocks' offsets along one side */
    double blocks[BLOCKS][BLOCKS], mean = 0, down = 0, across = 0;
    for (int row = 0; row < BLOCKS; row++)
        for (int column = 0; column < BLOCKS; column++) {
            double value = blocks[row][column] = block_mean(image, row, column, channel);
            mean += value / count;
            down += value * (row - middle) / squares;
            across += value * (column - middle) / squares;
        }
    for (int row = 0; row < BLOCKS; row++)
        for (int column = 0; column < BLOCKS; column++) {
            double plane = mean + down * (row - middle) + across * (column - middle);
            if (fabs(blocks[row][column] - plane) > MOST_LEVELS_OFF)
                return false;
        }
    return true;
}

bool image_is_blank(const caption_image *image) {
    return is_plane(image, 0) && is_plane(image, 1) && is_plane(image, 2);
}
