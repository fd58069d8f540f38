#include "image/image.h"

#include <string.h>

enum { ORIENTATION_TAG = 0x0112, TYPE_LONG = 4, ENTRY_BYTES = 12 };

static uint32_t read_number(const uint8_t *bytes, int size, bool big_endian) {
    uint32_t number = 0;
    for (int i = 0; i < size; i++)
        number = number << 8 | bytes[big_endian ? i : size - 1 - i];
    return number;
}

int exif_orientation(const uint8_t *exif, size_t size) {
    /* JPEG requires this prefix, and some programs copy it into PNG and WebP. */
    if (size >= 6 && memcmp(exif, "Exif\0", 5) == 0) {
        exif += 6;
        size -= 6;
    }
    if (size < 8 || (memcmp(exif, "II", 2) != 0 && memcmp(exif, "MM", 2) != 0))
        return 0;
    bool big_endian = exif[0] == 'M';
    size_t at = read_number(exif + 4, 4, big_endian);
    if (at > size - 2)
        return 0;
    uint32_t entries = read_number(exif + at, 2, big_endian);
    for (at += 2; entries > 0 && at + ENTRY_BYTES <= size; entries--, at += ENTRY_BYTES) {
        if (read_number(exif + at, 2, big_endian) != ORIENTATION_TAG)
            continue;
        int width = read_number(exif + at + 2, 2, big_endian) == TYPE_LONG ? 4 : 2;
        uint32_t orientation = read_number(exif + at + 8, width, big_endian);
        return orientation <= 8 ? (int)orientation : 0;
    }
    return 0;
}
