#include "import/safetensors.h"

#include "base/input.h"
#include "model/reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_HEADER_BYTES = 16 << 20 };

bool safetensors_open(safetensors *file, FILE *stream, size_t size, caption_error *error) {
    *file = (safetensors){.stream = stream};
    uint64_t header_size;
    rewind(stream);
    if (size < sizeof header_size || fread(&header_size, sizeof header_size, 1, stream) != 1 ||
        header_size > MIN(MAX_HEADER_BYTES, size - sizeof header_size))
        return BAD_MODEL(error, "not a safetensors file");
    char *text = malloc(header_size + 1);
    if (!text)
        return OUT_OF_MEMORY(error);
    if (input_read(stream, text, header_size, error))
        file->header = cJSON_ParseWithLength(text, header_size);
    free(text);
    file->data_start = sizeof header_size + header_size;
    file->data_size = size - file->data_start;
    if (!cJSON_IsObject(file->header))
        return BAD_MODEL(error, "not a safetensors file");
    return true;
}

void safetensors_close(safetensors *file) {
    cJSON_Delete(file->header);
}

/* From the last, as the floats take the place of the halves. */
static void widen(float *values, size_t count, bool is_bfloat) {
    for (size_t i = count; i-- > 0;) {
        uint16_t half;
        memcpy(&half, (const char *)values + i * sizeof half, sizeof half);
        uint32_t bits = (uint32_t)half << 16;
        if (is_bfloat)
            memcpy(values + i, &bits, sizeof bits);
        else
            values[i] = half_to_float(half);
    }
}

bool safetensors_read(const safetensors *file, const char *name, float *values, size_t count,
                      caption_error *error) {
    return safetensors_read_part(file, name, count, 0, values, count, error);
}

bool safetensors_read_part(const safetensors *file, const char *name, size_t total, size_t first,
                           float *values, size_t count, caption_error *error) {
    const cJSON *entry = member(file->header, name), *offsets = member(entry, "data_offsets");
    const char *type = cJSON_GetStringValue(member(entry, "dtype"));
    bool is_half = type && (strcmp(type, "F16") == 0 || strcmp(type, "BF16") == 0);
    if (!is_half && (!type || strcmp(type, "F32") != 0))
        return BAD_MODEL(error, "the checkpoint has no float tensor %s", name);
    double start = cJSON_GetNumberValue(cJSON_GetArrayItem(offsets, 0));
    double end = cJSON_GetNumberValue(cJSON_GetArrayItem(offsets, 1));
    size_t value_size = is_half ? sizeof(uint16_t) : sizeof *values;
    if (!(start >= 0 && end <= (double)file->data_size &&
          end - start == (double)(total * value_size)))
        return BAD_MODEL(error, "the checkpoint's %s does not have %zu values", name, total);
    fseeko(file->stream, (off_t)(file->data_start + (size_t)start + first * value_size), SEEK_SET);
    if (!input_read(file->stream, values, count * value_size, error))
        return false;
    if (is_half)
        widen(values, count, *type == 'B');
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return BAD_MODEL(error, "the checkpoint's %s holds NaN or infinity", name);
    return true;
}
