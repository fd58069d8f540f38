/* Photoshop's resources, which hold a PSD's metadata, and a JPEG's or a TIFF's IPTC. */
#include "image/formats.h"

#include <string.h>

enum { IPTC = 0x0404, EXIF = 0x0422, XMP = 0x0424 };

/* A resource is "8BIM", a number, a counted name and counted data, each padded to even length. */
void read_photoshop_resources(decoding *job, byte_span all) {
    size_t at = 0;
    while (at + 12 <= all.size && memcmp(all.bytes + at, "8BIM", 4) == 0) {
        uint32_t number = read_number(all.bytes + at + 4, 2, true);
        at += 6 + round_up(1 + all.bytes[at + 6], 2) + 4;
        if (at > all.size)
            return;
        size_t size = read_number(all.bytes + at - 4, 4, true);
        if (size > all.size - at)
            return;
        if (number == IPTC && !job->iptc.bytes)
            job->iptc = decoding_keep(job, all.bytes + at, size);
        if (number == EXIF && !job->exif.bytes)
            job->exif = decoding_keep(job, all.bytes + at, size);
        if (number == XMP && !job->xmp.bytes)
            job->xmp = decoding_keep(job, all.bytes + at, size);
        at += size + size % 2;
    }
}
