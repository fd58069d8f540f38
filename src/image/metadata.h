#ifndef METADATA_H
#define METADATA_H

#include "image/xmp.h"

/* What a photo says of itself, as XMP: its own packet, and what people wrote in its Exif and IPTC.
 * Exif's description is also tiff:ImageDescription, since managers tell the two apart. */
xmp *photo_metadata(const char *path, caption_error *error);
/* Whether a description is blank, or what a camera or a program writes unasked. */
bool is_boilerplate(const char *description);

#endif
