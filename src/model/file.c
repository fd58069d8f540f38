#include "model/file.h"

#include "base/input.h"
#include "kernels/hash.h"
#include "platform/files.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "model files are little-endian");

enum { MAX_HEADER_BYTES = 16 << 20 };

static bool check_preamble(const model_preamble *preamble, size_t size, caption_error *error) {
    if (memcmp(preamble->magic, "CAPTION", MIN(size, sizeof preamble->magic)) != 0)
        return BAD_MODEL(error, "not a caption model file");
    if (size < sizeof *preamble)
        return BAD_MODEL(error, "the model file is truncated after %zu bytes", size);
    if (preamble->version > APPENDIX_VERSION)
        return BAD_MODEL(error, "model format version %u is newer than %d; upgrade caption",
                         preamble->version, APPENDIX_VERSION);
    if (preamble->file_size > size)
        return BAD_MODEL(error, "the model file is truncated: %zu of %llu bytes", size,
                         (unsigned long long)preamble->file_size);
    if (preamble->version == APPENDIX_VERSION && preamble->file_size >= sizeof *preamble)
        size = preamble->file_size;
    if (preamble->version == 0 || preamble->file_size < size ||
        preamble->header_size > MIN(MAX_HEADER_BYTES, size - sizeof *preamble))
        return BAD_MODEL(error, "the model file is corrupt: its stated sizes or version are wrong");
    return true;
}

/* Its pages' checksums end the data, so the file's own checksum covers them. */
static bool find_appendix(model_file *file, size_t start, caption_error *error) {
    double pages =
        cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(file->header, "appendix_pages"));
    size_t size = file->mapping_size - start, table_size = size / APPENDIX_PAGE * sizeof(uint64_t);
    if (pages * APPENDIX_PAGE > (double)size)
        return BAD_MODEL(error, "the model file is truncated: %zu of %.0f bytes",
                         file->mapping_size, (double)start + pages * APPENDIX_PAGE);
    if (pages * APPENDIX_PAGE != (double)size || size % APPENDIX_PAGE != 0 ||
        start % APPENDIX_PAGE != 0 || table_size > file->data_size)
        return BAD_MODEL(error, "the model file is corrupt: its appendix has the wrong size");
    file->data_size -= table_size;
    file->page_checksums = (const uint64_t *)(file->data + file->data_size);
    file->appendix = (const uint8_t *)file->mapping + start;
    file->appendix_size = size;
    return true;
}

bool model_file_check(const model_file *file, const void *bytes, size_t size,
                      caption_error *error) {
    if (size == 0)
        return true;
    size_t start = (const uint8_t *)bytes - file->appendix;
    for (size_t page = start / APPENDIX_PAGE; page * APPENDIX_PAGE < start + size; page++)
        if (hash_bytes(file->appendix + page * APPENDIX_PAGE, APPENDIX_PAGE) !=
            file->page_checksums[page])
            return BAD_MODEL(error, "the model file is corrupt: a page's checksum does not match");
    return true;
}

static bool map_model(model_file *file, const char *path, caption_error *error) {
    size_t size;
    FILE *stream = input_open(path, &size, CAPTION_BAD_MODEL, error);
    if (!stream)
        return false;
    const void *mapping = map_file(stream, size);
    int cause = errno;
    fclose(stream);
    if (!mapping)
        return BAD_MODEL(error, "cannot be mapped: %s", failure_text(cause));
    file->mapping = mapping;
    file->mapping_size = size;
    const model_preamble *preamble = mapping;
    if (!check_preamble(preamble, size, error))
        return false;
    prefer_huge_pages(mapping, preamble->file_size); /* of an appendix, little is ever read */
    return true;
}

static bool find_parts(model_file *file, caption_error *error) {
    const model_preamble *preamble = file->mapping;
    file->checksum = preamble->checksum;
    file->header = cJSON_ParseWithLength((const char *)(preamble + 1), preamble->header_size);
    size_t start = round_up((int)(sizeof *preamble + preamble->header_size), MODEL_ALIGNMENT);
    if (!cJSON_IsObject(file->header) || start > preamble->file_size)
        return BAD_MODEL(error, "the model file is corrupt: its header is not a JSON object");
    file->data = (const uint8_t *)file->mapping + start;
    file->data_size = preamble->file_size - start;
    if (preamble->version == APPENDIX_VERSION)
        return find_appendix(file, preamble->file_size, error);
    return true;
}

typedef struct {
    const model_preamble *preamble;
    bool matches;
} checksum_job;

static void *compare_checksum(void *argument) {
    checksum_job *job = argument;
    const model_preamble *preamble = job->preamble;
    job->matches =
        hash_bytes(preamble + 1, preamble->file_size - sizeof *preamble) == preamble->checksum;
    return NULL;
}

bool model_file_open_with(model_file *file, const char *path, model_file_reader *read, void *data,
                          caption_error *error) {
    if (!map_model(file, path, error))
        return false;
    checksum_job job = {file->mapping, false};
    pthread_t thread;
    bool is_apart = pthread_create(&thread, NULL, compare_checksum, &job) == 0;
    bool is_read = find_parts(file, error) && (!read || read(data, path, error));
    if (is_apart)
        pthread_join(thread, NULL);
    else
        compare_checksum(&job);
    if (!job.matches) /* which is the cause of whatever else went wrong */
        return BAD_MODEL(error, "the model file is corrupt: its checksum does not match");
    return is_read;
}

bool model_file_open(model_file *file, const char *path, caption_error *error) {
    return model_file_open_with(file, path, NULL, NULL, error);
}

uint64_t model_file_stated_checksum(const char *path) {
    FILE *stream = input_open(path, &(size_t){0}, CAPTION_BAD_MODEL, NULL);
    if (!stream)
        return 0;
    model_preamble preamble;
    bool is_read = input_read(stream, &preamble, sizeof preamble, NULL);
    fclose(stream);
    return is_read ? preamble.checksum : 0;
}

cJSON *model_file_released(const model_file *file, const char *table) {
    char key[18];
    snprintf(key, sizeof key, "%016" PRIx64 " ", file->checksum);
    const char *line = strstr(table, key);
    return line ? cJSON_Parse(line + strlen(key)) : NULL;
}

void model_file_close(model_file *file) {
    cJSON_Delete(file->header);
    if (file->mapping)
        unmap_file(file->mapping, file->mapping_size);
}
