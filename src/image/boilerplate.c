#include "image/metadata.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

bool is_boilerplate(const char *description) {
    static const char *const PATTERNS[] = {
        "",
        "?(+([a-z]) )?(+([a-z]) )DIGITAL ?(STILL )CAMERA",
        "@(SONY DSC|SAMSUNG|SAMSUNG CSC|SAMSUNG CAMERA PICTURES|Exif_JPEG_PICTURE|Exif_JPEG_420)",
        "@(default|binary comment|DCIM?[0-9][0-9][0-9]*|<*Samsung*>|<Digimax*>|<KENOX*>|<VLUU*>)",
        "@(cof|dav|hdr|hdrpl|mde|nor|oznor|ozedf|ptr|rbt|rhdr|sdr|bty|btf|edf|fbt)",
        "@(Created with GIMP|LEAD Technologies Inc. V+([0-9.])|AppleMark|oplus_+([0-9]))",
    };
    while (isspace((unsigned char)*description))
        description++;
    size_t length = strlen(description);
    while (length > 0 && isspace((unsigned char)description[length - 1]))
        length--;
    char text[64];
    if (length >= sizeof text)
        return false;
    snprintf(text, length + 1, "%s", description);
    for (int i = 0; i < COUNT_OF(PATTERNS); i++)
        if (fnmatch(PATTERNS[i], text, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return true;
    return false;
}
