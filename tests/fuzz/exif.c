#include "image/exif.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    byte_span exif = {bytes, size};
    int orientation = exif_orientation(exif);
    CHECK(orientation >= 0 && orientation <= 8);
    const byte_span found[] = {exif_text(exif, EXIF_DESCRIPTION), exif_block(exif, EXIF_IPTC),
                               exif_camera_block(exif, EXIF_USER_COMMENT)};
    for (int i = 0; i < COUNT_OF(found); i++)
        CHECK(found[i].size == 0 ||
              (found[i].bytes >= bytes && found[i].bytes + found[i].size <= bytes + size));
    return 0;
}
