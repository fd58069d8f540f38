#include "base/input.h"

#include "platform/files.h"

#include <errno.h>
#include <string.h>

static bool measure(FILE *file, size_t *size, caption_status status, caption_error *error) {
    file_info info;
    if (!inspect_stream(file, &info))
        return FAIL(error, status, "%s", failure_text(errno));
    if (info.is_folder)
        return FAIL(error, status, "is a folder");
    if (!info.is_regular)
        return FAIL(error, status, "is not a regular file");
    if (info.size == 0)
        return FAIL(error, status, "the file is empty");
    *size = (size_t)info.size;
    return true;
}

FILE *input_open(const char *path, size_t *size, caption_status status, caption_error *error) {
    FILE *file = open_without_hanging(path, 0);
    if (!file) {
        error_set(error, status, "%s", errno == EISDIR ? "is a folder" : failure_text(errno));
        return NULL;
    }
    if (!measure(file, size, status, error)) {
        fclose(file);
        return NULL;
    }
    return file;
}

bool input_read(FILE *file, void *bytes, size_t size, caption_error *error) {
    if (fread(bytes, 1, size, file) == size)
        return true;
    return BAD_INPUT(error, "%s",
                     ferror(file) ? failure_text(errno) : "the file shrank as it was read");
}
