#include "image/identify.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

typedef struct {
    image_format format;
    size_t at;
    const char *text;
    size_t length;
} signature;

#define AT(offset, text) (offset), (text), sizeof(text) - 1

static const char RAW[] = "camera raw";

/* The first that fits counts, so raw files come before the TIFF that they start like. */
static const signature SIGNATURES[] = {
    {{"JPEG", read_jpeg}, AT(0, "\xff\xd8\xff")},
    {{"PNG", read_png}, AT(0, "\x89PNG")},
    {{"GIF", read_gif}, AT(0, "GIF87a")},
    {{"GIF", read_gif}, AT(0, "GIF89a")},
    {{"JPEG XL", read_jpeg_xl}, AT(0, "\xff\x0a")},
    {{"JPEG XL", read_jpeg_xl}, AT(0, "\0\0\0\x0cJXL ")},
    {{"JPEG 2000", read_jpeg_2000}, AT(0, "\0\0\0\x0cjP  ")},
    {{"JPEG 2000", read_jpeg_2000}, AT(0, "\xff\x4f\xff\x51")},
    {{"PSD", read_psd}, AT(0, "8BPS")},
    {{RAW, read_raw}, AT(0, "II*\0\x10\0\0\0CR")}, /* Canon */
    {{RAW, read_raw}, AT(4, "ftypcrx ")},
    {{RAW, read_raw}, AT(6, "HEAPCCDR")},
    {{RAW, read_raw}, AT(0, "FUJIFILMCCD-RAW")},
    {{RAW, read_raw}, AT(0, "IIRO\x08\0")}, /* Olympus */
    {{RAW, read_raw}, AT(0, "IIRS\x08\0")},
    {{RAW, read_raw}, AT(0, "MMOR\0")},
    {{RAW, read_raw}, AT(0, "IIU\0")}, /* Panasonic */
    {{RAW, read_raw}, AT(0, "\0MRM")}, /* Minolta */
    {{RAW, read_raw}, AT(0, "FOVb")},  /* Sigma */
    {{"TIFF", read_tiff}, AT(0, "II*\0")},
    {{"TIFF", read_tiff}, AT(0, "MM\0*")},
    {{"TIFF", read_tiff}, AT(0, "II+\0")},
    {{"TIFF", read_tiff}, AT(0, "MM\0+")},
    {{"OpenEXR", NULL}, AT(0, "\x76\x2f\x31\x01")},
    {{"Radiance HDR", NULL}, AT(0, "#?RADIANCE")},
    {{"Radiance HDR", NULL}, AT(0, "#?RGBE")},
    {{"GIMP XCF", NULL}, AT(0, "gimp xcf")},
    {{"Krita", NULL}, AT(38, "application/x-krita")},
    {{"OpenRaster", NULL}, AT(38, "image/openraster")},
    {{"JPEG XR", NULL}, AT(0, "II\xbc")},
    {{"DDS", NULL}, AT(0, "DDS \x7c")},
    {{"QOI", NULL}, AT(0, "qoif")},
    {{"BPG", NULL}, AT(0, "BPG\xfb")},
    {{"FLIF", NULL}, AT(0, "FLIF")},
    {{"FITS", NULL}, AT(0, "SIMPLE  =")},
    {{"DICOM", NULL}, AT(128, "DICM")},
    {{"ICNS", NULL}, AT(0, "icns\0")},
    {{"WMF", NULL}, AT(0, "\xd7\xcd\xc6\x9a")},
    {{"EMF", NULL}, AT(40, " EMF\0")},
};

static const char *const BY_EXTENSION[][2] = {
    {".tga", "TGA"},    {".pcx", "PCX"},    {".ico", "ICO"},    {".eps", "EPS"},
    {".pbm", "Netpbm"}, {".pgm", "Netpbm"}, {".ppm", "Netpbm"}, {".pnm", "Netpbm"},
    {".pam", "Netpbm"}, {".pfm", "Netpbm"}, {".pict", "PICT"},  {".svgz", "compressed SVG"},
};

static bool has(byte_span file, size_t at, const char *text, size_t length) {
    return at + length <= file.size && memcmp(file.bytes + at, text, length) == 0;
}

/* Videos share HEIF's container, and differ in the brands that its first box lists. */
static bool has_brand(byte_span file, const char *brands) {
    if (!has(file, AT(0, "\0\0\0")) || !has(file, AT(4, "ftyp")))
        return false;
    for (; *brands; brands += 4)
        for (size_t at = 8; at < file.bytes[3]; at += 4)
            if (has(file, at, brands, 4))
                return true;
    return false;
}

/* Whether the first element is <svg>, after any declarations and comments. */
static bool is_svg(byte_span file) {
    size_t at = has(file, AT(0, "\xef\xbb\xbf")) ? 3 : 0;
    while (at < file.size && isspace(file.bytes[at]))
        at++;
    if (!has(file, AT(at, "<")))
        return false;
    for (; at + 1 < file.size; at++) {
        if (has(file, AT(at, "<!--"))) {
            while (at < file.size && !has(file, AT(at, "-->")))
                at++;
        } else if (file.bytes[at] == '<' && isalpha(file.bytes[at + 1])) {
            return has(file, AT(at, "<svg"));
        }
    }
    return false;
}

image_format identify_image(const uint8_t *bytes, size_t size, const char *path) {
    byte_span file = {bytes, MIN(size, IDENTIFYING_BYTES)};
    for (const signature *own = SIGNATURES; own < SIGNATURES + COUNT_OF(SIGNATURES); own++)
        if (has(file, own->at, own->text, own->length))
            return own->format;
    if (has(file, AT(0, "BM")) && has(file, AT(15, "\0\0\0")))
        return (image_format){"BMP", read_bmp};
    if (has(file, AT(0, "RIFF")) && has(file, AT(8, "WEBP")))
        return (image_format){"WebP", read_webp};
    if (has_brand(file, "avifavis"))
        return (image_format){"AVIF", read_heif};
    if (has_brand(file, "heicheixheimheismif1"))
        return (image_format){"HEIC", read_heif};
    if (is_svg(file))
        return (image_format){"SVG", read_svg};
    const char *extension = path ? strrchr(path, '.') : NULL;
    for (int i = 0; extension && i < COUNT_OF(BY_EXTENSION); i++)
        if (strcasecmp(extension, BY_EXTENSION[i][0]) == 0)
            return (image_format){BY_EXTENSION[i][1], NULL};
    return (image_format){0};
}

const char *caption_image_format(const void *bytes, size_t size) {
    image_format format = identify_image(bytes, size, NULL);
    return format.read ? format.name : NULL;
}
