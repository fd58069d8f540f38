#include "platform/advice.h"

#include <stdio.h>
#include <string.h>

static const char *const FORMULAE[][2] = {
    {"crypto", "openssl@3"},        {"heif", "libheif"}, {"heif-plugin", "libheif"},
    {"lcms2", "little-cms2"},       {"raw_r", "libraw"}, {"sqlite3", "sqlite"},
    {"tessdata", "tesseract-lang"}, {"tiff", "libtiff"}, {"xml2", "libxml2"},
};

advice install_advice(const char *thing, const char *detail) {
    (void)detail;
    const char *formula = thing;
    for (size_t i = 0; i < sizeof FORMULAE / sizeof *FORMULAE; i++)
        if (strcmp(FORMULAE[i][0], thing) == 0)
            formula = FORMULAE[i][1];
    advice advice;
    snprintf(advice.text, sizeof advice.text, "brew install %s", formula);
    return advice;
}
