/* Checked reading of a model's header. The first fault is kept and later reads return harmless
 * values, so a caller reads a whole section and then asks `failed` once. */
#ifndef MODEL_READER_H
#define MODEL_READER_H

#include "kernels/kernels.h"
#include "model/file.h"

enum {
    MAX_DEPTH = 65536, /* products of this many bytes still fit in 32 bits */
    MAX_OUTPUTS = 1 << 20,
};

typedef struct {
    const model_file *file;
    caption_error *error;
    bool failed;
} model_reader;

/* Records the fault unless `condition` holds; true while nothing at all has failed. */
PRINTF_LIKE(3) bool require(model_reader *reader, bool condition, const char *format, ...);

const cJSON *member(const cJSON *object, const char *key);
int read_int(model_reader *reader, const cJSON *object, const char *key, int low, int high);
float read_float(model_reader *reader, const cJSON *item, const char *what, float low, float high);
const char *read_string(model_reader *reader, const cJSON *item, const char *what);
/* The index of a string among `choices`, which ends with NULL. */
int read_choice(model_reader *reader, const cJSON *object, const char *key,
                const char *const *choices);

/* A table of float16 values with the given number of rows. */
const uint16_t *read_half_table(model_reader *reader, const char *name, int rows, int *columns);
/* A table of bytes in the appendix. Give a row to model_file_check before using it. */
const uint8_t *read_unchecked_table(model_reader *reader, const char *name, int rows, int columns);
const float *read_float_table(model_reader *reader, const char *name, int rows, int columns);
const float *read_vector(model_reader *reader, const char *name, const char *role, int length);
const uint8_t *read_bytes_vector(model_reader *reader, const char *name, const char *role,
                                 int *length);
const int32_t *read_int_table(model_reader *reader, const char *name, const char *role, int columns,
                              int *rows);
/* A float or int8 layer. A row of its input is `segments` runs of `length` values each. */
layer read_layer(model_reader *reader, const char *name, int segments, int length);

#endif
