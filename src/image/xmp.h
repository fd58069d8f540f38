/* An XMP packet as a libxml2 document, so that what we do not touch stays as it is. Only a
 * packet's top-level properties are seen, by namespace, in whichever of RDF's forms they come. */
#ifndef XMP_H
#define XMP_H

#include "base/base.h"

typedef struct xmp xmp;

typedef enum { XMP_SIMPLE, XMP_BAG, XMP_SEQUENCE, XMP_LANGUAGES } xmp_form;

typedef struct {
    const char *uri, *prefix, *name;
    xmp_form form; /* that it is written in */
} xmp_property;

#define XMP_DC "http://purl.org/dc/elements/1.1/", "dc"
#define XMP_TIFF "http://ns.adobe.com/tiff/1.0/", "tiff"
#define XMP_EXIF "http://ns.adobe.com/exif/1.0/", "exif"
#define XMP_PHOTOSHOP "http://ns.adobe.com/photoshop/1.0/", "photoshop"
#define XMP_DESCRIPTION ((xmp_property){XMP_DC, "description", XMP_LANGUAGES})
#define XMP_IMAGE_DESCRIPTION ((xmp_property){XMP_TIFF, "ImageDescription", XMP_LANGUAGES})
#define XMP_COMMENT ((xmp_property){XMP_EXIF, "UserComment", XMP_LANGUAGES})
#define XMP_ORIENTATION ((xmp_property){XMP_TIFF, "Orientation", XMP_SIMPLE})

typedef struct {
    int count;
    const char **items;
} xmp_values;

typedef struct {
    int count;
    xmp_property *items;
} xmp_properties;

/* A file's bytes, in UTF-16 or UTF-8, where a stray byte is Latin-1. None give an empty packet. */
xmp *xmp_open(const void *bytes, size_t size, caption_error *error);
void xmp_close(xmp *packet);

/* Every text that these return lasts until the packet is freed. */
bool xmp_has(xmp *packet, xmp_property property);
/* Each once. Their forms say nothing. */
xmp_properties xmp_properties_of(xmp *packet);
xmp_values xmp_values_of(xmp *packet, xmp_property property);
/* A simple value, or that of the default language; NULL if there is none. */
const char *xmp_text(xmp *packet, xmp_property property);
/* In UTF-8. NULL if memory ran out, now or in any earlier call. */
const char *xmp_serialise(xmp *packet);
/* Of the values alone, so it stays the same when another program writes them out its own way. */
uint64_t xmp_digest(xmp *packet);
/* The same of one property, and of its namespace. */
uint64_t xmp_digest_of(xmp *packet, xmp_property property);

bool xmp_is_same(xmp_property one, xmp_property other);
bool xmp_is_among(const char *text, xmp_values values);

/* Adds to a list, or sets a simple value or the default language's. */
void xmp_add(xmp *packet, xmp_property property, const char *text);
/* Says whether the value was there. A property goes with its last value. */
bool xmp_remove_value(xmp *packet, xmp_property property, const char *text);
void xmp_remove(xmp *packet, xmp_property property);
/* These copy only what `packet` lacks. */
void xmp_copy(xmp *packet, xmp *source, xmp_property property);
void xmp_copy_missing(xmp *packet, xmp *source);

#endif
