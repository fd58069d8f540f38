/* The first directory of an Exif block, or of a TIFF file, which has the same form. */
#ifndef EXIF_H
#define EXIF_H

#include "image/formats.h"

enum {
    EXIF_COMPRESSION = 0x0103,
    EXIF_PHOTOMETRIC = 0x0106,
    EXIF_DESCRIPTION = 0x010e,
    EXIF_MAKE = 0x010f,
    EXIF_ORIENTATION = 0x0112,
    EXIF_ARTIST = 0x013b,
    EXIF_SUBDIRECTORIES = 0x014a,
    EXIF_RATING = 0x4746,
    EXIF_COPYRIGHT = 0x8298,
    EXIF_IPTC = 0x83bb,
    EXIF_PHOTOSHOP = 0x8649,
    EXIF_DATE_TAKEN = 0x9003,
    EXIF_DATE_DIGITISED = 0x9004,
    EXIF_USER_COMMENT = 0x9286,
    EXIF_DNG_VERSION = 0xc612,
};

bool exif_is_valid(byte_span exif);
bool exif_is_big_endian(byte_span exif);
bool exif_has(byte_span exif, int tag);
/* 0 where there is none. */
uint32_t exif_number(byte_span exif, int tag);
/* These are empty where there is none. A text ends before its first NUL. */
byte_span exif_block(byte_span exif, int tag);
byte_span exif_text(byte_span exif, int tag);
/* From the directory of the camera's own tags, or else from the first. */
byte_span exif_camera_block(byte_span exif, int tag);
bool exif_has_position(byte_span exif);
/* From 1 to 8, or 0 where there is no valid one. */
int exif_orientation(byte_span exif);

#endif
