#include "platform/advice.h"

#include <stdio.h>
#include <string.h>

#define FROM_MSYS2(name) "MSYS2 package mingw-w64-ucrt-x86_64-" name ", with ucrt64/bin on the PATH"

/* %s is the detail. */
static const char *const SOURCES[][2] = {
    {"ffmpeg", "winget install Gyan.FFmpeg"},
    {"heif", FROM_MSYS2("libheif")},
    {"heif-plugin", FROM_MSYS2("%s")},
    {"openblas", FROM_MSYS2("openblas")},
    {"raw_r", "the libraw.dll of that version from libraw.org, renamed"},
    {"tessdata", "put %s.traineddata into its tessdata folder"},
    {"tesseract", "winget install UB-Mannheim.TesseractOCR"},
    {"vips", FROM_MSYS2("libvips")},
};

advice install_advice(const char *thing, const char *detail) {
    advice advice = {"it comes with caption, so install that again"};
    for (size_t i = 0; i < sizeof SOURCES / sizeof *SOURCES; i++)
        if (strcmp(SOURCES[i][0], thing) == 0)
            snprintf(advice.text, sizeof advice.text, SOURCES[i][1], detail);
    return advice;
}
