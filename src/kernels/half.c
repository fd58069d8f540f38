#include "kernels/kernels.h"

#include <math.h>
#include <string.h>

float half_to_float(uint16_t half) {
    uint32_t bits = (uint32_t)(half & 0x7fff) << 13;
    float magnitude;
    memcpy(&magnitude, &bits, sizeof bits);
    magnitude *= 0x1p112f; /* the gap between the two exponent biases; right for subnormals too */
    if ((half & 0x7c00) == 0x7c00)
        magnitude = half & 0x3ff ? NAN : INFINITY;
    return half & 0x8000 ? -magnitude : magnitude;
}

void read_embedding(const uint16_t *table, int row, int width, float *values) {
    for (int i = 0; i < width; i++)
        values[i] = half_to_float(table[(size_t)row * width + i]);
}
