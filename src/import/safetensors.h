/* Reads a safetensors file a tensor at a time, so that a large one takes little memory. */
#ifndef SAFETENSORS_H
#define SAFETENSORS_H

#include "base/base.h"

#include <cjson/cJSON.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    cJSON *header;
    size_t data_start, data_size;
} safetensors;

/* The caller keeps the stream. `file` is closed whether or not this succeeds. */
bool safetensors_open(safetensors *file, FILE *stream, size_t size, caption_error *error);
void safetensors_close(safetensors *file);
/* Reads a float32, float16 or bfloat16 tensor that must have `count` values, all finite. */
bool safetensors_read(const safetensors *file, const char *name, float *values, size_t count,
                      caption_error *error);
/* The same, for `count` of its `total` values, from `first` on. */
bool safetensors_read_part(const safetensors *file, const char *name, size_t total, size_t first,
                           float *values, size_t count, caption_error *error);

#endif
