/* Runs an encoder's plan. */
#ifndef ENCODER_H
#define ENCODER_H

#include "encoder/plan.h"

typedef struct encoder encoder;

/* NULL when memory runs out. */
encoder *encoder_new(const encoder_plan *plan, const machine *machine, arena *arena);
/* From RGB pixels of the plan's size to a grid, which is valid until the next run. */
const float *encoder_run(encoder *encoder, const uint8_t *pixels);

#endif
