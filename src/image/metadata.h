#ifndef METADATA_H
#define METADATA_H

#include "image/xmp.h"

/* What a file can record outside its XMP, where every manager reads it, sidecar or no. */
enum {
    FACT_BYTES = 1, /* its size in pixels, its orientation, and how its own bytes are laid out */
    FACT_DATE_TAKEN = 2,
    FACT_OTHER_DATE = 4,
    FACT_POSITION = 8,
    FACT_CAMERA = 16,
};

typedef struct {
    /* Its own packet, and what people wrote in its Exif and IPTC. Exif's description is also
     * tiff:ImageDescription, since managers tell the two apart. */
    xmp *packet;
    xmp *iptc;      /* what its IPTC alone says */
    unsigned facts; /* that it records outside its XMP */
    bool has_broken_xmp;
} photo_metadata;

/* A file that is no picture says nothing. Free it after a failure too. */
bool photo_metadata_read(photo_metadata *photo, const char *path, caption_error *error);
void photo_metadata_free(photo_metadata *photo);
/* The fact that an XMP property repeats, or 0. */
unsigned fact_in(xmp_property property);
/* Whether a description is blank, or what a camera or a program writes unasked. */
bool is_boilerplate(const char *description);

#endif
