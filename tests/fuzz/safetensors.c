#include "import/safetensors.h"
#include "fuzz.h"

enum { VALUES = 6 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    caption_error error = {0};
    safetensors file;
    float values[VALUES];
    FILE *stream = fopen(as_file(bytes, size), "rb");
    CHECK(stream);
    bool is_read = safetensors_open(&file, stream, size, &error) &&
                   safetensors_read(&file, "weight", values, VALUES, &error);
    CHECK(is_read || error.message[0]);
    safetensors_close(&file);
    fclose(stream);
    return 0;
}
