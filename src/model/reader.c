#include "model/reader.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef enum { FLOAT32, FLOAT16, INT8, UINT8, INT32 } element_type;

typedef struct {
    element_type type;
    int rows, columns; /* a vector has one column */
    int span;          /* 0 if its scales are by group */
    const void *data;
    size_t size;
    bool is_in_appendix;
} tensor;

bool require(model_reader *reader, bool condition, const char *format, ...) {
    if (!condition && !reader->failed) {
        char fault[160];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(fault, sizeof fault, format, arguments);
        va_end(arguments);
        error_set(reader->error, CAPTION_BAD_MODEL, "the model is invalid: %s", fault);
        reader->failed = true;
    }
    return !reader->failed;
}

const cJSON *member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static double read_whole(model_reader *reader, const cJSON *item, const char *what, double low,
                         double high) {
    double value = cJSON_GetNumberValue(item);
    bool valid = value >= low && value <= high && value == floor(value);
    require(reader, valid, "%s must be a whole number from %.0f to %.0f", what, low, high);
    return valid ? value : low;
}

int read_int(model_reader *reader, const cJSON *object, const char *key, int low, int high) {
    return (int)read_whole(reader, member(object, key), key, low, high);
}

float read_float(model_reader *reader, const cJSON *item, const char *what, float low, float high) {
    double value = cJSON_GetNumberValue(item);
    bool valid = value >= low && value <= high;
    require(reader, valid, "%s must be a number from %g to %g", what, low, high);
    return valid ? (float)value : low;
}

const char *read_string(model_reader *reader, const cJSON *item, const char *what) {
    const char *text = cJSON_GetStringValue(item);
    require(reader, text && *text, "%s must be text", what);
    return text ? text : "";
}

int read_choice(model_reader *reader, const cJSON *object, const char *key,
                const char *const *choices) {
    const char *text = read_string(reader, member(object, key), key);
    for (int i = 0; choices[i]; i++)
        if (strcmp(text, choices[i]) == 0)
            return i;
    require(reader, false, "%s \"%s\" is unknown to this version of caption", key, text);
    return 0;
}

static tensor find_tensor(model_reader *reader, const char *name, const char *role) {
    static const char *const TYPES[] = {"float32", "float16", "int8", "uint8", "int32", NULL};
    static const size_t SIZES[] = {4, 2, 1, 1, 4};
    char key[LONGEST_TENSOR_NAME];
    snprintf(key, sizeof key, "%s.%s", name, role);
    const model_file *file = reader->file;
    const cJSON *entry = member(member(file->header, "tensors"), key);
    const cJSON *shape = member(entry, "shape");
    int rank = cJSON_GetArraySize(shape);
    require(reader, rank == 1 || rank == 2, "tensor %s is missing or has no shape", key);

    tensor found = {.type = read_choice(reader, entry, "type", TYPES), .columns = 1, .span = 1};
    found.rows = (int)read_whole(reader, cJSON_GetArrayItem(shape, 0), "shape", 1, MAX_OUTPUTS);
    if (rank == 2)
        found.columns = (int)read_whole(reader, shape->child->next, "shape", 1, MAX_DEPTH);
    size_t stored_rows = found.rows;
    if (found.type == INT8)
        stored_rows = round_up(found.rows, PANEL);
    if (found.type == INT8 && member(entry, "group")) {
        read_int(reader, entry, "group", SCALE_GROUP, SCALE_GROUP);
        found.span = 0;
    } else if (found.type == INT8) {
        found.span = read_int(reader, entry, "span", 1, 4);
        require(reader, found.span == 1 || found.span == 4, "span must be 1 or 4");
    }
    size_t offset = (size_t)read_whole(reader, member(entry, "offset"), "offset", 0, 0x1p48);
    found.size = stored_rows * found.columns * SIZES[found.type];
    found.is_in_appendix = cJSON_IsTrue(member(entry, "appendix"));
    size_t room = found.is_in_appendix ? file->appendix_size : file->data_size;
    if (require(reader, offset % MODEL_ALIGNMENT == 0 && offset + found.size <= room,
                "tensor %s is misaligned or runs past the end", key))
        found.data = (found.is_in_appendix ? file->appendix : file->data) + offset;
    return found;
}

static tensor read_tensor(model_reader *reader, const char *name, const char *role) {
    tensor found = find_tensor(reader, name, role);
    if (found.is_in_appendix && !reader->failed)
        reader->failed = !model_file_check(reader->file, found.data, found.size, reader->error);
    return found;
}

const uint8_t *read_unchecked_table(model_reader *reader, const char *name, int rows, int columns) {
    tensor table = find_tensor(reader, name, "weight");
    require(reader,
            table.is_in_appendix && table.type == UINT8 && table.rows == rows &&
                table.columns == columns,
            "%s must be %d rows of %d uint8 values, in the appendix", name, rows, columns);
    return table.data;
}

const uint16_t *read_half_table(model_reader *reader, const char *name, int rows, int *columns) {
    tensor table = read_tensor(reader, name, "weight");
    require(reader, table.type == FLOAT16 && table.rows == rows, "%s must be %d rows of float16",
            name, rows);
    *columns = table.columns;
    return table.data;
}

const float *read_float_table(model_reader *reader, const char *name, int rows, int columns) {
    tensor table = read_tensor(reader, name, "weight");
    require(reader, table.type == FLOAT32 && table.rows == rows && table.columns == columns,
            "%s must be %d rows of %d float32 values", name, rows, columns);
    return table.data;
}

const float *read_vector(model_reader *reader, const char *name, const char *role, int length) {
    tensor vector = read_tensor(reader, name, role);
    require(reader, vector.type == FLOAT32 && vector.rows == length && vector.columns == 1,
            "%s.%s must be %d float32 values", name, role, length);
    return vector.data;
}

const uint8_t *read_bytes_vector(model_reader *reader, const char *name, const char *role,
                                 int *length) {
    tensor vector = read_tensor(reader, name, role);
    require(reader, vector.type == UINT8 && vector.columns == 1, "%s.%s must be uint8 values", name,
            role);
    *length = vector.rows;
    return vector.data;
}

const int32_t *read_int_table(model_reader *reader, const char *name, const char *role, int columns,
                              int *rows) {
    tensor table = read_tensor(reader, name, role);
    require(reader, table.type == INT32 && table.columns == columns,
            "%s.%s must have %d columns of int32", name, role, columns);
    *rows = table.rows;
    return table.data;
}

static const float *read_group_scales(model_reader *reader, const char *name, tensor weight) {
    tensor scales = read_tensor(reader, name, "scale");
    int rows = divide_up(weight.rows, PANEL), columns = weight.columns / SCALE_GROUP * PANEL;
    require(reader,
            weight.columns % SCALE_GROUP == 0 && scales.type == FLOAT32 && scales.rows == rows &&
                scales.columns == columns,
            "%s.scale must be %d rows of %d float32 values, for whole groups", name, rows, columns);
    return scales.data;
}

layer read_layer(model_reader *reader, const char *name, int segments, int length) {
    tensor weight = read_tensor(reader, name, "weight");
    layer result = {.outputs = weight.rows, .depth = weight.columns, .span = weight.span};
    int vector_length = weight.rows;
    if (weight.type == INT8) {
        vector_length = round_up(weight.rows, PANEL);
        result.packed = weight.data;
    } else {
        result.weights = weight.data;
    }
    if (weight.type == INT8 && weight.span == 0) {
        result.group_scales = read_group_scales(reader, name, weight);
    } else if (weight.type == INT8) {
        length = round_up(length, 4 * weight.span);
        result.scale = read_vector(reader, name, "scale", vector_length);
    }
    result.bias = read_vector(reader, name, "bias", vector_length);
    require(reader,
            (weight.type == FLOAT32 || weight.type == INT8) &&
                weight.columns == (int64_t)segments * length,
            "%s.weight must be float32 or int8 with %" PRId64 " columns", name,
            (int64_t)segments * length);
    if (!reader->failed && result.packed)
        require(reader, lanes_fit(&result),
                "%s.weight is over the int8 overflow budget, so CPUs would disagree", name);
    if (!reader->failed && result.weights)
        reader->failed = !blas_load(reader->error);
    return result;
}
