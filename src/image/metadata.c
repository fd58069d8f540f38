#include "image/metadata.h"

#include "base/strings.h"
#include "image/exif.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

#define IPTC_CORE "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/", "Iptc4xmpCore"

enum { LONGEST_TEXT = 1 << 15, IPTC_MARK = 0x1c, IPTC_APPLICATION_RECORD = 2, IPTC_HEADER = 5 };
enum { IPTC_DATE = 55 };

static const xmp_property CREATOR = {XMP_DC, "creator", XMP_SEQUENCE};
static const xmp_property RIGHTS = {XMP_DC, "rights", XMP_LANGUAGES};
static const xmp_property RATING = {"http://ns.adobe.com/xap/1.0/", "xmp", "Rating", XMP_SIMPLE};

/* These are the fields that digiKam drops from a photo whose sidecar lacks them. It reads dates and
 * a camera's settings from the photo, sidecar or no. */
static const struct {
    int number;
    xmp_property property;
} IPTC_FIELDS[] = {
    {5, {XMP_DC, "title", XMP_LANGUAGES}},
    {10, {XMP_PHOTOSHOP, "Urgency", XMP_SIMPLE}},
    {15, {XMP_PHOTOSHOP, "Category", XMP_SIMPLE}},
    {20, {XMP_PHOTOSHOP, "SupplementalCategories", XMP_BAG}},
    {25, {XMP_DC, "subject", XMP_BAG}},
    {40, {XMP_PHOTOSHOP, "Instructions", XMP_SIMPLE}},
    {80, {XMP_DC, "creator", XMP_SEQUENCE}},
    {85, {XMP_PHOTOSHOP, "AuthorsPosition", XMP_SIMPLE}},
    {90, {XMP_PHOTOSHOP, "City", XMP_SIMPLE}},
    {92, {IPTC_CORE, "Location", XMP_SIMPLE}},
    {95, {XMP_PHOTOSHOP, "State", XMP_SIMPLE}},
    {100, {IPTC_CORE, "CountryCode", XMP_SIMPLE}},
    {101, {XMP_PHOTOSHOP, "Country", XMP_SIMPLE}},
    {103, {XMP_PHOTOSHOP, "TransmissionReference", XMP_SIMPLE}},
    {105, {XMP_PHOTOSHOP, "Headline", XMP_SIMPLE}},
    {110, {XMP_PHOTOSHOP, "Credit", XMP_SIMPLE}},
    {115, {XMP_PHOTOSHOP, "Source", XMP_SIMPLE}},
    {116, {XMP_DC, "rights", XMP_LANGUAGES}},
    {120, {XMP_DC, "description", XMP_LANGUAGES}},
    {122, {XMP_PHOTOSHOP, "CaptionWriter", XMP_SIMPLE}},
};

/* Blank or boilerplate in the packet gives way to what a person wrote in an older field. */
static bool has_room_for(xmp *packet, xmp_property property, const char *text) {
    xmp_values values = xmp_values_of(packet, property);
    for (int i = 0; i < values.count; i++) {
        bool is_taken = property.form == XMP_BAG ? strcmp(values.items[i], text) == 0
                                                 : !is_boilerplate(values.items[i]);
        if (is_taken)
            return false;
    }
    return true;
}

static void add_field(xmp *packet, xmp_property property, byte_span bytes) {
    char text[LONGEST_TEXT];
    if (bytes.size == 0)
        return;
    snprintf(text, sizeof text, "%.*s", (int)MIN(bytes.size, sizeof text), bytes.bytes);
    if (text[strspn(text, " ")] && has_room_for(packet, property, text))
        xmp_add(packet, property, text);
}

/* A camera whose clock was never set writes zeros or blanks. */
static bool is_date(byte_span text) {
    return text.size >= 4 && text.bytes[0] >= '1' && text.bytes[0] <= '9';
}

/* A field is a mark, a record, a number, a length and the text. */
static void add_iptc(photo_metadata *photo, byte_span iptc) {
    for (size_t at = 0; at + IPTC_HEADER <= iptc.size && iptc.bytes[at] == IPTC_MARK;) {
        const uint8_t *field = iptc.bytes + at;
        byte_span text = {field + IPTC_HEADER, read_number(field + 3, 2, true)};
        at += IPTC_HEADER + text.size;
        if (at > iptc.size || field[1] != IPTC_APPLICATION_RECORD)
            continue;
        if (field[2] == IPTC_DATE && is_date(text))
            photo->facts |= FACT_OTHER_DATE;
        for (int i = 0; i < COUNT_OF(IPTC_FIELDS); i++)
            if (IPTC_FIELDS[i].number == field[2]) {
                add_field(photo->packet, IPTC_FIELDS[i].property, text);
                add_field(photo->iptc, IPTC_FIELDS[i].property, text);
            }
    }
}

/* As far as the first fault. */
static byte_span from_utf16(byte_span text, bool is_big_endian, uint8_t *converted, size_t room) {
    enum { HIGH_HALF = 0xd800, LOW_HALF = 0xdc00, HALF_MASK = 0xfc00, LONGEST_CHARACTER = 4 };
    size_t size = 0;
    for (size_t at = 0; at + 2 <= text.size && size + LONGEST_CHARACTER <= room; at += 2) {
        uint32_t character = read_number(text.bytes + at, 2, is_big_endian);
        uint32_t next =
            at + 4 <= text.size ? read_number(text.bytes + at + 2, 2, is_big_endian) : 0;
        if ((character & HALF_MASK) == HIGH_HALF && (next & HALF_MASK) == LOW_HALF) {
            character = 0x10000 + ((character - HIGH_HALF) << 10) + (next - LOW_HALF);
            at += 2;
        }
        if (!utf8proc_codepoint_valid((int32_t)character))
            break;
        size += utf8proc_encode_char((int32_t)character, converted + size);
    }
    return (byte_span){converted, size};
}

/* Its first eight bytes name its encoding. */
static void add_comment(xmp *packet, byte_span exif) {
    byte_span comment = exif_camera_block(exif, EXIF_USER_COMMENT);
    if (comment.size <= 8)
        return;
    byte_span text = {comment.bytes + 8, comment.size - 8};
    uint8_t converted[LONGEST_TEXT];
    if (memcmp(comment.bytes, "UNICODE", 7) == 0)
        text = from_utf16(text, exif_is_big_endian(exif), converted, sizeof converted);
    add_field(packet, XMP_COMMENT, text);
}

static void add_exif(xmp *packet, byte_span exif) {
    byte_span description = exif_text(exif, EXIF_DESCRIPTION);
    add_field(packet, XMP_DESCRIPTION, description);
    add_field(packet, XMP_IMAGE_DESCRIPTION, description);
    if (description.size > 0 && !xmp_has(packet, XMP_IMAGE_DESCRIPTION))
        xmp_add(packet, XMP_IMAGE_DESCRIPTION, " "); /* blanks hide a description in Immich too */
    add_field(packet, CREATOR, exif_text(exif, EXIF_ARTIST));
    add_field(packet, RIGHTS, exif_text(exif, EXIF_COPYRIGHT));
    add_comment(packet, exif);
    uint32_t stars = exif_number(exif, EXIF_RATING);
    if (stars >= 1 && stars <= 5)
        add_field(packet, RATING, (byte_span){(const uint8_t *)"012345" + stars, 1});
}

static unsigned facts_in(const decoding *job) {
    const struct {
        bool is_there;
        unsigned facts;
    } signs[] = {
        {true, FACT_BYTES},
        {is_date(exif_camera_block(job->exif, EXIF_DATE_TAKEN)), FACT_DATE_TAKEN | FACT_OTHER_DATE},
        {is_date(exif_camera_block(job->exif, EXIF_DATE_DIGITISED)), FACT_OTHER_DATE},
        {exif_has_position(job->exif), FACT_POSITION},
        {exif_has(job->exif, EXIF_MAKE), FACT_CAMERA},
        /* Such a file, a CR3 or a RAF, keeps its Exif where we do not look. */
        {job->exif.bytes == job->bytes && !exif_is_valid(job->exif),
         FACT_DATE_TAKEN | FACT_OTHER_DATE | FACT_CAMERA},
    };
    unsigned facts = 0;
    for (int i = 0; i < COUNT_OF(signs); i++)
        if (signs[i].is_there)
            facts |= signs[i].facts;
    return facts;
}

static void gather(decoding *job, void *data) {
    photo_metadata *photo = data;
    if (!job->iptc.bytes)
        job->iptc = exif_block(job->exif, EXIF_IPTC);
    read_photoshop_resources(job, exif_block(job->exif, EXIF_PHOTOSHOP));
    photo->facts = facts_in(job);
    xmp *own = xmp_open(job->xmp.bytes, job->xmp.size, NULL);
    if (own)
        xmp_copy_missing(photo->packet, own);
    else /* Some cameras leave a packet with nothing in it. */
        photo->has_broken_xmp = job->xmp.bytes && holds_text(job->xmp.bytes, job->xmp.size, "rdf:");
    xmp_close(own);
    add_iptc(photo, job->iptc);
    add_field(photo->packet, XMP_DESCRIPTION, job->description);
    add_exif(photo->packet, job->exif);
}

bool photo_metadata_read(photo_metadata *photo, const char *path, caption_error *error) {
    *photo = (photo_metadata){.packet = xmp_open(NULL, 0, error), .iptc = xmp_open(NULL, 0, error)};
    if (!photo->packet || !photo->iptc)
        return false;
    decoding_metadata(path, gather, photo);
    return true;
}

void photo_metadata_free(photo_metadata *photo) {
    xmp_close(photo->packet);
    xmp_close(photo->iptc);
}
