/* Which XMP properties repeat what a file can also record outside its XMP. */
#include "image/metadata.h"

#include <string.h>

#define ADOBE "http://ns.adobe.com/"
#define GOOGLE "http://ns.google.com/photos/1.0/"

/* The first row counts whose namespace and name start those of the property. */
static const struct {
    const char *uri, *name;
    unsigned fact;
} FACTS[] = {
    {ADOBE "tiff/", "ImageDescription", 0},
    {ADOBE "tiff/", "Artist", 0},
    {ADOBE "tiff/", "Copyright", 0},
    {ADOBE "exif/", "UserComment", 0},

    {ADOBE "photoshop/", "DateCreated", FACT_DATE_TAKEN},
    {ADOBE "exif/", "GPSTimeStamp", FACT_OTHER_DATE},
    /* Immich knows a date by its name, in whichever namespace. */
    {"", "DateTimeOriginal", FACT_DATE_TAKEN},
    {"", "DateTime", FACT_OTHER_DATE},
    {"", "CreateDate", FACT_OTHER_DATE},
    {"", "CreationDate", FACT_OTHER_DATE},
    {"", "ModifyDate", FACT_OTHER_DATE},
    {"", "MetadataDate", FACT_OTHER_DATE},
    {"", "SourceImageCreateTime", FACT_OTHER_DATE},

    {ADOBE "exif/", "GPS", FACT_POSITION},

    /* digiKam ignores this one in a photo, but obeys it in a sidecar. */
    {ADOBE "tiff/", "Orientation", FACT_BYTES},
    {ADOBE "tiff/", "ImageWidth", FACT_BYTES},
    {ADOBE "tiff/", "ImageLength", FACT_BYTES},
    {ADOBE "tiff/", "BitsPerSample", FACT_BYTES},
    {ADOBE "exif/", "Pixel", FACT_BYTES},
    {ADOBE "xmp/note/", "", FACT_BYTES},
    {ADOBE "hdr-gain-map/", "", FACT_BYTES},
    {GOOGLE "container/", "", FACT_BYTES},
    {GOOGLE "camera/", "MicroVideo", FACT_BYTES},
    {GOOGLE "camera/", "MotionPhoto", FACT_BYTES},

    {ADOBE "exif/1.0/aux/", "", 0}, /* a lens's name, which Exif often lacks */
    {ADOBE "tiff/", "", FACT_CAMERA},
    {ADOBE "exif/", "", FACT_CAMERA},
};

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

unsigned fact_in(xmp_property property) {
    for (int i = 0; i < COUNT_OF(FACTS); i++)
        if (starts_with(property.uri, FACTS[i].uri) && starts_with(property.name, FACTS[i].name))
            return FACTS[i].fact;
    return 0;
}
