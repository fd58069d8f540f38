/* An encoder's operations, checked, with every shape and address worked out once. */
#ifndef ENCODER_PLAN_H
#define ENCODER_PLAN_H

#include "encoder/encoder.h"

/* Channels last, inside a border of zeros so that windows need no edge cases. */
typedef struct {
    int rows, columns, channels, border;
    bool is_float;
    int last_reader;
    int buffer;
    int32_t *offsets; /* of each pixel in the buffer, in bytes */
} plan_tensor;

typedef enum { CONV, MAX_POOL, JOIN, AVERAGE } operation_kind;

enum { NO_TENSOR = -1 };

typedef struct {
    operation_kind kind;
    int input;
    int second_input; /* a convolution's residual, or a join's coarse tensor */
    int size, stride;
    bool relu;
    layer layer;
    int32_t *windows; /* where each output pixel's window starts in the input's buffer */
} plan_operation;

/* Tensor 0 is the photo, operation i writes tensor i + 1, and the last tensor is the grid. */
typedef struct {
    encoder_spec base;
    int operation_count, buffer_count;
    plan_operation *operations;
    plan_tensor *tensors;
    size_t *buffer_sizes;
} encoder_plan;

/* `base.photo` is already set. */
bool encoder_plan_read(encoder_plan *plan, model_reader *reader, arena *arena);

static inline const plan_tensor *plan_grid(const encoder_plan *plan) {
    return &plan->tensors[plan->operation_count];
}

static inline size_t pixel_bytes(const plan_tensor *tensor) {
    return tensor->channels * (tensor->is_float ? sizeof(float) : 1);
}

static inline size_t row_bytes(const plan_tensor *tensor) {
    return (tensor->columns + 2 * tensor->border) * pixel_bytes(tensor);
}

/* Rows and columns inside the border are negative or past the size. */
static inline size_t pixel_offset(const plan_tensor *tensor, int row, int column) {
    return (row + tensor->border) * row_bytes(tensor) +
           (column + tensor->border) * pixel_bytes(tensor);
}

#endif
