#include "model/writer.h"

#include "model/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static size_t padding_after(size_t size) {
    return -size % MODEL_ALIGNMENT;
}

/* Returns where the bytes start. */
static size_t append(model_writer *writer, const void *bytes, size_t size) {
    size_t offset = writer->data_size + padding_after(writer->data_size);
    uint8_t *data = writer->failed ? NULL : realloc(writer->data, offset + size + 1);
    if (!data) {
        writer->failed = true;
        return 0;
    }
    memset(data + writer->data_size, 0, offset - writer->data_size);
    memcpy(data + offset, bytes, size);
    writer->data = data;
    writer->data_size = offset + size;
    return offset;
}

model_writer writer_new(const model_file *base) {
    model_writer writer = {.header = cJSON_Duplicate(base->header, true)};
    writer.failed = !writer.header;
    append(&writer, base->data, base->data_size);
    return writer;
}

void writer_free(model_writer *writer) {
    cJSON_Delete(writer->header);
    free(writer->data);
}

static cJSON *add_entry(model_writer *writer, const char *name, const char *role, const char *type,
                        const int shape[2], size_t offset) {
    char key[LONGEST_TENSOR_NAME];
    snprintf(key, sizeof key, "%s.%s", name, role);
    cJSON *tensors = cJSON_GetObjectItemCaseSensitive(writer->header, "tensors");
    cJSON *entry = cJSON_AddObjectToObject(tensors, key);
    if (!cJSON_AddStringToObject(entry, "type", type) ||
        !cJSON_AddItemToObject(entry, "shape", cJSON_CreateIntArray(shape, shape[1] ? 2 : 1)) ||
        !cJSON_AddNumberToObject(entry, "offset", (double)offset))
        writer->failed = true;
    return entry;
}

void writer_add_tensor(model_writer *writer, const char *name, const char *role, const char *type,
                       const void *values, size_t value_size, int rows, int columns) {
    size_t offset = append(writer, values, value_size * rows * MAX(columns, 1));
    add_entry(writer, name, role, type, (int[]){rows, columns}, offset);
}

void writer_add_floats(model_writer *writer, const char *name, const char *role,
                       const float *values, int rows, int columns) {
    writer_add_tensor(writer, name, role, "float32", values, sizeof *values, rows, columns);
}

void writer_add_int8(model_writer *writer, const char *name, const int8_t *packed, int rows,
                     int columns, const char *scheme, int size) {
    size_t offset = append(writer, packed, (size_t)round_up(rows, PANEL) * columns);
    cJSON *entry = add_entry(writer, name, "weight", "int8", (int[]){rows, columns}, offset);
    if (!cJSON_AddNumberToObject(entry, scheme, size))
        writer->failed = true;
}

bool writer_save(const model_writer *writer, FILE *stream) {
    static const uint8_t ZEROS[MODEL_ALIGNMENT];
    char *text = writer->failed ? NULL : cJSON_PrintUnformatted(writer->header);
    if (!text) {
        errno = ENOMEM;
        return false;
    }
    model_preamble preamble = {"CAPTION", MODEL_FORMAT_VERSION, (uint32_t)strlen(text), 0, 0};
    size_t padding = padding_after(sizeof preamble + preamble.header_size);
    preamble.file_size = sizeof preamble + preamble.header_size + padding + writer->data_size;

    XXH3_state_t hash;
    XXH3_64bits_reset(&hash);
    XXH3_64bits_update(&hash, text, preamble.header_size);
    XXH3_64bits_update(&hash, ZEROS, padding);
    XXH3_64bits_update(&hash, writer->data, writer->data_size);
    preamble.checksum = XXH3_64bits_digest(&hash);

    fwrite(&preamble, sizeof preamble, 1, stream);
    fwrite(text, 1, preamble.header_size, stream);
    fwrite(ZEROS, 1, padding, stream);
    fwrite(writer->data, 1, writer->data_size, stream);
    cJSON_free(text);
    return !ferror(stream) && fflush(stream) == 0;
}
