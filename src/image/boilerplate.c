#include "image/metadata.h"

#include <pthread.h>
#include <regex.h>

static const char PATTERN[] =
    "^[[:space:]]*(([a-z]+ ){0,2}DIGITAL (STILL )?CAMERA|SONY DSC|SAMSUNG( CSC| CAMERA PICTURES)?"
    "|Exif_JPEG_(PICTURE|420)|default|binary comment|DCIM.[0-9]{3}[^ "
    "]*|<(.*Samsung|Digimax|KENOX|VLUU).*>"
    "|cof|dav|hdr|hdrpl|mde|nor|oznor|ozedf|ptr|rbt|rhdr|sdr|bty|btf|edf|fbt" /* Huawei's modes */
    "|oplus_[0-9]+|Created with GIMP|LEAD Technologies Inc. V[0-9.]+|AppleMark)?[[:space:]]*$";

static regex_t compiled;
static bool is_compiled;

static void compile(void) {
    is_compiled = regcomp(&compiled, PATTERN, REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0;
}

bool is_boilerplate(const char *description) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile);
    return is_compiled && regexec(&compiled, description, 0, NULL, 0) == 0;
}
