#include "encoder/grid.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    caption_error error = {0};
    caption_grid *grid = npy_open(as_file(bytes, size), (grid_shape){2, 3, 4}, NULL, &error);
    CHECK(grid || error.message[0]);
    caption_grid_free(grid);
    return 0;
}
