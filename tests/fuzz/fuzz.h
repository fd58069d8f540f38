#ifndef FUZZ_H
#define FUZZ_H

#include "../check.h"
#include "platform/files.h"
#include "platform/folders.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static char scratch[LONGEST_PATH];

static inline void remove_scratch(void) {
    remove_scratch_folder(scratch);
}

/* The path of a file that holds these bytes until the next call. */
static inline const char *as_file(const void *bytes, size_t size) {
    static char path[LONGEST_PATH + 8];
    if (!*scratch) {
        make_scratch_folder("caption-fuzz", scratch);
        CHECK(*scratch && atexit(remove_scratch) == 0);
        snprintf(path, sizeof path, "%s/input", scratch);
    }
    FILE *file = open_file(path, TO_WRITE);
    CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return path;
}

#endif
