/* Fits float layers to int8. It is plain arithmetic in one order, so every CPU writes the same
 * bytes. */
#ifndef QUANTISE_H
#define QUANTISE_H

#include "model/writer.h"

typedef struct {
    int outputs, inputs;
    float *weights; /* [outputs][inputs] */
    float *bias;    /* [outputs] */
} float_layer;

/* Channels become (x - shift) * gain, so that none sets a row's int8 step alone (SmoothQuant, Xiao
 * et al. 2023). */
typedef struct {
    const float *shift, *gain; /* NULL for none */
} smoothing;

/* Has a layer write smoothed channels. A norm is a layer with one input to each output. */
void smooth_outputs(float_layer layer, smoothing smoothing);
/* Has a layer read them, and compute what it did before. */
void smooth_inputs(float_layer layer, smoothing smoothing);
void scale_outputs(float_layer layer, float factor);
float_layer some_outputs(float_layer layer, int first, int count);

/* With one scale a row, or one for each group of 32 inputs, which must be whole. */
void add_int8_layer(model_writer *writer, const char *name, float_layer layer);
void add_grouped_layer(model_writer *writer, const char *name, float_layer layer);
/* Rounds a row to bytes that stand for (byte - 128) * scale, and returns the scale. */
float round_to_bytes(const float *values, int count, uint8_t *bytes);

#endif
