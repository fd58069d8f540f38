#include "base/input.h"

#include "platform/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static bool measure(FILE *file, size_t *size, caption_status status, caption_error *error) {
    struct stat info;
    if (fstat(fileno(file), &info) != 0)
        return FAIL(error, status, "%s", strerror(errno));
    if (S_ISDIR(info.st_mode))
        return FAIL(error, status, "is a folder");
    if (!S_ISREG(info.st_mode))
        return FAIL(error, status, "is not a regular file");
    if (info.st_size == 0)
        return FAIL(error, status, "the file is empty");
    *size = (size_t)info.st_size;
    return true;
}

FILE *input_open(const char *path, size_t *size, caption_status status, caption_error *error) {
    FILE *file = open_without_hanging(path, 0);
    if (!file) {
        error_set(error, status, "%s", strerror(errno));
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
                     ferror(file) ? strerror(errno) : "the file shrank as it was read");
}
