/* Runs a fuzz target on the given files, with no need of libFuzzer. */
#include "cli/common/files.h"
#include "fuzz.h"

int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
        size_t size;
        FILE *file = must(fopen(words[i], "rb"));
        uint8_t *bytes = must(read_stream(file, 1 << 24, &size));
        fclose(file);
        bytes = must(realloc(bytes, MAX(size, 1))); /* so that a read past the end shows */
        LLVMFuzzerTestOneInput(bytes, size);
        free(bytes);
    }
    return 0;
}
