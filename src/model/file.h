/* The mapped model file, as docs/model-format.md describes it. */
#ifndef MODEL_FILE_H
#define MODEL_FILE_H

#include "base/base.h"

#include <cjson/cJSON.h>

enum { MODEL_ALIGNMENT = 64, LONGEST_TENSOR_NAME = 128 };
/* Version 2 adds an appendix, which is checked a page at a time, as it is read. */
enum { PLAIN_VERSION = 1, APPENDIX_VERSION = 2, APPENDIX_PAGE = 4096 };

typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t header_size;
    uint64_t file_size; /* without any appendix */
    uint64_t checksum;  /* XXH3 of all that follows, up to there */
} model_preamble;

typedef struct {
    const void *mapping;
    size_t mapping_size;
    uint64_t checksum;
    cJSON *header;
    const uint8_t *data;
    size_t data_size;
    const uint8_t *appendix;
    size_t appendix_size;
    const uint64_t *page_checksums;
} model_file;

/* `file` starts zeroed, and is closed whether or not this succeeds. */
bool model_file_open(model_file *file, const char *path, caption_error *error);
/* The same, but `read` works on the file while another thread compares its checksum. Both pass over
 * all the weights, so that halves the time. `read` must be safe with any bytes. */
typedef bool model_file_reader(void *data, const char *path, caption_error *error);
bool model_file_open_with(model_file *file, const char *path, model_file_reader *read, void *data,
                          caption_error *error);
/* Checks the pages that hold these bytes of the appendix. */
bool model_file_check(const model_file *file, const void *bytes, size_t size, caption_error *error);
/* From its first bytes, unchecked; 0 if there are none. */
uint64_t model_file_stated_checksum(const char *path);
/* Released files cannot change, so what is later learnt of them lies in tables: a line each, of a
 * checksum and JSON. Gives this file's for the caller to delete, or NULL. */
cJSON *model_file_released(const model_file *file, const char *table);
void model_file_close(model_file *file);

#endif
