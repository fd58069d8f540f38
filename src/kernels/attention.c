#include "kernels/attention.h"

#include <string.h>

head_kv head_at(float *buffer, int index, int count, int width) {
    float *keys = buffer + index * head_size(count, width);
    return (head_kv){count, width, keys, keys + head_size(count, width) / 2};
}

void head_store(head_kv head, int first, int rows, const float *keys, const float *values,
                size_t stride) {
    size_t key_stride = head_stride(head.count), width = head.width;
    for (size_t i = 0; i < width; i++)
        for (size_t row = 0; row < (size_t)rows; row++)
            head.keys[i * key_stride + first + row] = keys[row * stride + i];
    for (size_t row = 0; row < (size_t)rows; row++)
        memcpy(head.values + (first + row) * width, values + row * stride, width * sizeof *values);
}

void head_attend(const kernels *kernels, head_kv head, matrix queries, int rows, const float *bias,
                 float *weights, matrix output) {
    int stride = head_stride(head.count);
    matrix scores = {weights, stride};
    kernels->mix_rows(queries, rows, head.keys, stride, head.width, stride, scores);
    for (int row = 0; row < rows; row++, weights += stride) {
        if (bias)
            kernels->add(weights, bias, head.count);
        kernels->softmax(weights, head.count);
    }
    kernels->mix_rows(scores, rows, head.values, head.width, head.count, head.width, output);
}
