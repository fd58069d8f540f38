#include "base/strings.h"
#include "image/metadata.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#define DIGITS "0123456789"
#define BLANKS " \t\n\v\f\r"

enum { LONGEST_BOILERPLATE = 256, MOST_WORDS_OF_A_MAKER = 2 };

// clang-format off
static const char *const PATTERNS[] = {
    "", "SONY DSC", "SAMSUNG", "SAMSUNG CSC", "SAMSUNG CAMERA PICTURES", "Exif_JPEG_PICTURE",
    "Exif_JPEG_420", "default", "binary comment", "Created with GIMP", "AppleMark",
    "<*Samsung*>", "<Digimax*>", "<KENOX*>", "<VLUU*>",
    /* Huawei's modes */
    "cof", "dav", "hdr", "hdrpl", "mde", "nor", "oznor", "ozedf", "ptr", "rbt", "rhdr", "sdr", "bty",
    "btf", "edf", "fbt"};
// clang-format on

/* As in "OLYMPUS DIGITAL CAMERA". */
static bool names_a_camera(const char *text) {
    for (int words = 0; words <= MOST_WORDS_OF_A_MAKER; words++) {
        if (matches_pattern(text, "DIGITAL CAMERA") ||
            matches_pattern(text, "DIGITAL STILL CAMERA"))
            return true;
        const char *end = text;
        while (isalpha((unsigned char)*end))
            end++;
        if (end == text || *end != ' ')
            return false;
        text = end + 1;
    }
    return false;
}

/* As in "DCIM\100GOPRO". */
static bool names_a_folder(const char *text) {
    return matches_pattern(text, "DCIM?*") && strspn(text + 5, DIGITS) >= 3 &&
           !strchr(text + 5, ' ');
}

static bool is_followed_by_only(const char *text, const char *start, const char *characters) {
    size_t length = strlen(start);
    return strncasecmp(text, start, length) == 0 && text[length] &&
           !text[length + strspn(text + length, characters)];
}

bool is_boilerplate(const char *description) {
    const char *start = description + strspn(description, BLANKS);
    size_t length = strlen(start);
    while (length > 0 && strchr(BLANKS, start[length - 1]))
        length--;
    if (length > LONGEST_BOILERPLATE)
        return false;
    char text[LONGEST_BOILERPLATE + 1];
    snprintf(text, sizeof text, "%.*s", (int)length, start);
    for (int i = 0; i < COUNT_OF(PATTERNS); i++)
        if (matches_pattern(text, PATTERNS[i]))
            return true;
    return names_a_camera(text) || names_a_folder(text) ||
           is_followed_by_only(text, "oplus_", DIGITS) ||
           is_followed_by_only(text, "LEAD Technologies Inc. V", DIGITS ".");
}
