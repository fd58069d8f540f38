#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

FILE *input_open(const char *path, size_t *size, caption_status status, caption_error *error) {
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat info;
    FILE *file = NULL;
    if (descriptor < 0 || fstat(descriptor, &info) != 0)
        error_set(error, status, "%s", strerror(errno));
    else if (!S_ISREG(info.st_mode))
        error_set(error, status, S_ISDIR(info.st_mode) ? "is a folder" : "is not a regular file");
    else if (info.st_size == 0)
        error_set(error, status, "the file is empty");
    else if ((file = fdopen(descriptor, "rb")))
        *size = (size_t)info.st_size;
    else
        (void)OUT_OF_MEMORY(error);
    if (!file && descriptor >= 0)
        close(descriptor);
    return file;
}

bool input_read(FILE *file, void *bytes, size_t size, caption_error *error) {
    return fread(bytes, 1, size, file) == size ||
           BAD_INPUT(error, "%s",
                     ferror(file) ? strerror(errno) : "the file shrank as it was read");
}
