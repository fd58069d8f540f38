#include "fuzz.h"
#include "image/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    int orientation = exif_orientation(bytes, size);
    CHECK(orientation >= 0 && orientation <= 8);
    return 0;
}
