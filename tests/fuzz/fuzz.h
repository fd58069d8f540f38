#ifndef FUZZ_H
#define FUZZ_H

#include "../check.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The path of a file in memory that holds these bytes until the next call. */
static inline const char *as_file(const void *bytes, size_t size) {
    static int file;
    static char path[32];
    if (!file)
        snprintf(path, sizeof path, "/proc/self/fd/%d", file = memfd_create("input", 0));
    CHECK(ftruncate(file, 0) == 0 && pwrite(file, bytes, size, 0) == (ssize_t)size);
    return path;
}

#endif
