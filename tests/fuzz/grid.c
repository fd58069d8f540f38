#include "encoder/npy.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    caption_error error = {0};
    npy_header header = {0};
    caption_grid *grid = NULL;
    FILE *file = fopen(as_file(bytes, size), "rb");
    CHECK(file);
    if (npy_read_header(file, &header, &error))
        grid = npy_read_grid(file, &header, (grid_shape){2, 3, 4}, &error);
    fclose(file);
    CHECK(grid || error.message[0]);
    caption_grid_free(grid);
    return 0;
}
