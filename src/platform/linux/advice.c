#include "platform/advice.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { DEBIAN, FEDORA, ARCH, FAMILIES };

static const struct {
    const char *thing, *packages[FAMILIES]; /* where %s is the detail */
} PACKAGES[] = {
    {"crypto", {"libssl3", "openssl-libs", "openssl"}},
    {"curl", {"libcurl4", "libcurl", "curl"}},
    {"ffmpeg", {"ffmpeg", "ffmpeg-free", "ffmpeg"}},
    {"heif", {"libheif1", "libheif", "libheif"}},
    {"heif-plugin", {"libheif-plugin-%s", "libheif-freeworld, from RPM Fusion", "%s"}},
    {"lcms2", {"liblcms2-2", "lcms2", "lcms2"}},
    {"openblas", {"libopenblas0", "openblas-serial", "openblas"}},
    {"raw_r", {"libraw%s", "LibRaw", "libraw"}},
    {"sqlite3", {"libsqlite3-0", "sqlite-libs", "sqlite"}},
    {"tessdata", {"tesseract-ocr-%s", "tesseract-langpack-%s", "tesseract-data-%s"}},
    {"tesseract", {"tesseract-ocr", "tesseract", "tesseract"}},
    {"tiff", {"libtiff%s", "libtiff", "libtiff"}},
    {"vips", {"libvips42", "vips", "libvips"}},
    {"xml2", {"libxml2", "libxml2", "libxml2"}},
};

/* Any other distribution is told Debian's name, which is the easiest to look up. */
static int own_family(void) {
    if (access("/etc/redhat-release", F_OK) == 0)
        return FEDORA;
    return access("/etc/arch-release", F_OK) == 0 ? ARCH : DEBIAN;
}

advice install_advice(const char *thing, const char *detail) {
    static const char *const NAMES[] = {"Debian", "Fedora", "Arch"};
    int family = own_family();
    char package[64];
    snprintf(package, sizeof package, "%s", thing);
    for (size_t i = 0; i < sizeof PACKAGES / sizeof *PACKAGES; i++)
        if (strcmp(PACKAGES[i].thing, thing) == 0)
            snprintf(package, sizeof package, PACKAGES[i].packages[family], detail);
    for (char *mark = package; family == DEBIAN && (mark = strchr(mark, '_'));)
        *mark = '-';
    advice advice;
    snprintf(advice.text, sizeof advice.text, "%s package %s", NAMES[family], package);
    return advice;
}
