#include "image/exif.h"

#include <string.h>

/* An entry is a tag, a type, a count, and four bytes that hold the value or say where it is. */
enum { TYPE_AT = 2, COUNT_AT = 4, VALUE_AT = 8, ENTRY_BYTES = 12, TYPE_LONG = 4 };
enum { CAMERA_DIRECTORY = 0x8769, GPS_DIRECTORY = 0x8825, GPS_LATITUDE = 2 };

/* JPEG requires this prefix, and some programs copy it into PNG and WebP. */
static byte_span without_prefix(byte_span exif) {
    if (exif.size >= 6 && memcmp(exif.bytes, "Exif\0", 5) == 0)
        return (byte_span){exif.bytes + 6, exif.size - 6};
    return exif;
}

bool exif_is_valid(byte_span exif) {
    exif = without_prefix(exif);
    return exif.size >= 8 && (memcmp(exif.bytes, "II", 2) == 0 || memcmp(exif.bytes, "MM", 2) == 0);
}

static uint32_t number_at(byte_span exif, size_t at, int size) {
    return read_number(exif.bytes + at, size, exif.bytes[0] == 'M');
}

/* Where the tag's entry starts, or 0. */
static size_t find_in_directory(byte_span exif, size_t at, int tag) {
    if (at > exif.size - 2)
        return 0;
    uint32_t entries = number_at(exif, at, 2);
    for (at += 2; entries > 0 && at + ENTRY_BYTES <= exif.size; entries--, at += ENTRY_BYTES)
        if (number_at(exif, at, 2) == (uint32_t)tag)
            return at;
    return 0;
}

static size_t find_entry(byte_span exif, int tag) {
    return exif_is_valid(exif) ? find_in_directory(exif, number_at(exif, 4, 4), tag) : 0;
}

bool exif_is_big_endian(byte_span exif) {
    return exif_is_valid(exif) && without_prefix(exif).bytes[0] == 'M';
}

bool exif_has(byte_span exif, int tag) {
    return find_entry(without_prefix(exif), tag) != 0;
}

uint32_t exif_number(byte_span exif, int tag) {
    exif = without_prefix(exif);
    size_t entry = find_entry(exif, tag);
    if (!entry)
        return 0;
    int size = number_at(exif, entry + TYPE_AT, 2) == TYPE_LONG ? 4 : 2;
    return number_at(exif, entry + VALUE_AT, size);
}

static byte_span data_of(byte_span exif, size_t entry) {
    if (!entry)
        return (byte_span){0};
    size_t size = number_at(exif, entry + COUNT_AT, 4);
    if (number_at(exif, entry + TYPE_AT, 2) == TYPE_LONG)
        size *= 4;
    size_t at = size <= 4 ? entry + VALUE_AT : number_at(exif, entry + VALUE_AT, 4);
    if (at > exif.size || size > exif.size - at)
        return (byte_span){0};
    return (byte_span){exif.bytes + at, size};
}

byte_span exif_block(byte_span exif, int tag) {
    exif = without_prefix(exif);
    return data_of(exif, find_entry(exif, tag));
}

byte_span exif_text(byte_span exif, int tag) {
    byte_span text = exif_block(exif, tag);
    if (text.bytes)
        text.size = strnlen((const char *)text.bytes, text.size);
    return text;
}

static size_t find_below(byte_span exif, int directory_tag, int tag) {
    size_t directory = exif_number(exif, directory_tag);
    return directory ? find_in_directory(exif, directory, tag) : 0;
}

byte_span exif_camera_block(byte_span exif, int tag) {
    exif = without_prefix(exif);
    size_t entry = find_below(exif, CAMERA_DIRECTORY, tag);
    return data_of(exif, entry ? entry : find_entry(exif, tag));
}

bool exif_has_position(byte_span exif) {
    return find_below(without_prefix(exif), GPS_DIRECTORY, GPS_LATITUDE) != 0;
}

int exif_orientation(byte_span exif) {
    uint32_t orientation = exif_number(exif, EXIF_ORIENTATION);
    return orientation <= 8 ? (int)orientation : 0;
}
