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

/* Returns where the new bytes start. */
static size_t make_room(model_writer *writer, size_t size) {
    uint8_t **part = writer->is_in_appendix ? &writer->appendix : &writer->data;
    size_t *used = writer->is_in_appendix ? &writer->appendix_size : &writer->data_size;
    size_t offset = *used + padding_after(*used);
    /* A spare page of zeros lets the appendix be saved in whole pages. */
    uint8_t *bytes = writer->failed ? NULL : realloc(*part, offset + size + APPENDIX_PAGE);
    if (!bytes) {
        writer->failed = true;
        return 0;
    }
    memset(bytes + *used, 0, offset - *used);
    memset(bytes + offset + size, 0, APPENDIX_PAGE);
    *part = bytes;
    *used = offset + size;
    return offset;
}

static uint8_t *bytes_at(const model_writer *writer, size_t offset) {
    return (writer->is_in_appendix ? writer->appendix : writer->data) + offset;
}

static size_t append(model_writer *writer, const void *bytes, size_t size) {
    size_t offset = make_room(writer, size);
    if (!writer->failed)
        memcpy(bytes_at(writer, offset), bytes, size);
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
    free(writer->appendix);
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
    if (writer->is_in_appendix && !cJSON_AddTrueToObject(entry, "appendix"))
        writer->failed = true;
    return entry;
}

void writer_add_tensor(model_writer *writer, const char *name, const char *role, const char *type,
                       const void *values, size_t value_size, int rows, int columns) {
    size_t offset = append(writer, values, value_size * rows * MAX(columns, 1));
    add_entry(writer, name, role, type, (int[]){rows, columns}, offset);
}

uint8_t *writer_add_table(model_writer *writer, const char *name, int rows, int columns) {
    size_t offset = make_room(writer, (size_t)rows * columns);
    add_entry(writer, name, "weight", "uint8", (int[]){rows, columns}, offset);
    return writer->failed ? NULL : bytes_at(writer, offset);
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

static char *header_text(const model_writer *writer, size_t pages) {
    cJSON *header = cJSON_Duplicate(writer->header, true);
    char *text = NULL;
    if (pages == 0 || cJSON_AddNumberToObject(header, "appendix_pages", (double)pages))
        text = cJSON_PrintUnformatted(header);
    cJSON_Delete(header);
    return text;
}

static void save_parts(const model_writer *writer, const char *text, uint64_t *checksums,
                       size_t pages, FILE *stream) {
    static const uint8_t ZEROS[APPENDIX_PAGE];
    for (size_t page = 0; page < pages; page++)
        checksums[page] = XXH3_64bits(writer->appendix + page * APPENDIX_PAGE, APPENDIX_PAGE);
    model_preamble preamble = {"CAPTION", pages > 0 ? APPENDIX_VERSION : PLAIN_VERSION,
                               (uint32_t)strlen(text), 0, 0};
    size_t padding = padding_after(sizeof preamble + preamble.header_size);
    size_t table_size = pages * sizeof *checksums;
    size_t size = sizeof preamble + preamble.header_size + padding + writer->data_size + table_size;
    size_t gap = pages > 0 ? -size % APPENDIX_PAGE : 0;
    preamble.file_size = size + gap;
    const struct {
        const void *bytes;
        size_t size;
    } parts[] = {{text, preamble.header_size},
                 {ZEROS, padding},
                 {writer->data, writer->data_size},
                 {ZEROS, gap},
                 {checksums, table_size}};

    XXH3_state_t hash;
    XXH3_64bits_reset(&hash);
    for (int i = 0; i < COUNT_OF(parts); i++)
        XXH3_64bits_update(&hash, parts[i].bytes, parts[i].size);
    preamble.checksum = XXH3_64bits_digest(&hash);

    fwrite(&preamble, sizeof preamble, 1, stream);
    for (int i = 0; i < COUNT_OF(parts); i++)
        fwrite(parts[i].bytes, 1, parts[i].size, stream);
    if (pages > 0)
        fwrite(writer->appendix, APPENDIX_PAGE, pages, stream);
}

bool writer_save(const model_writer *writer, FILE *stream) {
    size_t pages = (writer->appendix_size + APPENDIX_PAGE - 1) / APPENDIX_PAGE;
    char *text = writer->failed ? NULL : header_text(writer, pages);
    uint64_t *checksums = calloc(pages + 1, sizeof *checksums);
    bool has_memory = text && checksums;
    if (has_memory)
        save_parts(writer, text, checksums, pages, stream);
    cJSON_free(text);
    free(checksums);
    if (!has_memory)
        errno = ENOMEM;
    return has_memory && !ferror(stream) && fflush(stream) == 0;
}
