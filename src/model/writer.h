/* Builds a model file in memory. The first fault is kept, and later calls then do nothing. */
#ifndef MODEL_WRITER_H
#define MODEL_WRITER_H

#include "model/file.h"

#include <stdio.h>

typedef struct {
    cJSON *header;
    uint8_t *data, *appendix;
    size_t data_size, appendix_size;
    bool is_in_appendix; /* where new tensors go */
    bool failed;         /* memory ran out */
} model_writer;

/* Starts with the header and the data of `base`. */
model_writer writer_new(const model_file *base);
void writer_free(model_writer *writer);

/* Each adds the tensor NAME.ROLE. A vector has no columns. */
void writer_add_tensor(model_writer *writer, const char *name, const char *role, const char *type,
                       const void *values, size_t value_size, int rows, int columns);
/* Gives its bytes to fill in before the next call, or NULL. */
uint8_t *writer_add_table(model_writer *writer, const char *name, int rows, int columns);
void writer_add_floats(model_writer *writer, const char *name, const char *role,
                       const float *values, int rows, int columns);
/* `packed` is in the order of the file, with whole panels. `scheme` is "span" or "group". */
void writer_add_int8(model_writer *writer, const char *name, const int8_t *packed, int rows,
                     int columns, const char *scheme, int size);

/* False, with errno set, if it cannot be written. */
bool writer_save(const model_writer *writer, FILE *stream);

#endif
