/* TIFF through libtiff. A file of several pages gives its first that is no thumbnail. */
#include "image/exif.h"

#if __has_include(<tiffio.h>)
#include "image/tiff_file.h"

#include <stdlib.h>
#include <string.h>

enum { PEAK_BYTES_A_PIXEL = 12, MOST_PAGES_SEARCHED = 16 };
/* Writers that do not mark a thumbnail as one still keep it this small. */
enum { LARGEST_THUMBNAIL = 256 };
enum { SENSOR_MOSAIC = 32803, NIKON_COMPRESSION = 34713, SONY_COMPRESSION = 32767 };

static bool pixels_are_in_file(const tiff_file *file) {
    TIFF *handle = file->handle;
    uint32_t parts = libtiff.TIFFIsTiled(handle) ? libtiff.TIFFNumberOfTiles(handle)
                                                 : libtiff.TIFFNumberOfStrips(handle);
    for (uint32_t i = 0; i < parts; i++)
        if (libtiff.TIFFGetStrileOffset(handle, i) + libtiff.TIFFGetStrileByteCount(handle, i) >
            file->job->size)
            return false;
    return true;
}

static uint32_t longer_side(const tiff_file *file) {
    return MAX(tiff_long(file, TIFFTAG_IMAGEWIDTH), tiff_long(file, TIFFTAG_IMAGELENGTH));
}

static bool is_marked_reduced(const tiff_file *file) {
    return tiff_long(file, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

/* The whole picture follows its thumbnail, or lies in a directory under it. */
static bool pass_over_thumbnail(const tiff_file *file) {
    bool is_marked = is_marked_reduced(file);
    uint32_t side = longer_side(file);
    if (!is_marked && side > LARGEST_THUMBNAIL)
        return true;
    uint32_t wanted_side = is_marked ? side + 1 : 2 * side;
    uint64_t first = libtiff.TIFFCurrentDirOffset(file->handle), under = 0, *offsets;
    uint16_t count = 0;
    if (libtiff.TIFFGetField(file->handle, TIFFTAG_SUBIFD, &count, &offsets) && count > 0)
        under = offsets[0];
    for (int page = 1; page < MOST_PAGES_SEARCHED && libtiff.TIFFReadDirectory(file->handle);
         page++) {
        if (is_marked_reduced(file))
            continue;
        if (longer_side(file) >= wanted_side)
            return true;
        break;
    }
    if (under && libtiff.TIFFSetSubDirectory(file->handle, under) &&
        longer_side(file) >= wanted_side)
        return true;
    return libtiff.TIFFSetSubDirectory(file->handle, first);
}

static void keep_block(const tiff_file *file, uint32_t tag, byte_span *block) {
    uint32_t size;
    void *bytes;
    if (libtiff.TIFFGetField(file->handle, tag, &size, &bytes))
        *block = decoding_keep(file->job, bytes, size);
}

/* Of this page, over any of an earlier one. */
static void read_metadata(const tiff_file *file) {
    uint16_t orientation;
    if (libtiff.TIFFGetField(file->handle, TIFFTAG_ORIENTATION, &orientation))
        file->job->orientation = orientation;
    keep_block(file, TIFFTAG_XMLPACKET, &file->job->xmp);
    keep_block(file, TIFFTAG_ICCPROFILE, &file->job->colour.icc);
}

static bool convert_page(tiff_file *file) {
    decoding *job = file->job;
    uint32_t width = tiff_long(file, TIFFTAG_IMAGEWIDTH);
    uint32_t height = tiff_long(file, TIFFTAG_IMAGELENGTH);
    if (!decoding_admit(job, width, height, PEAK_BYTES_A_PIXEL))
        return false;
    uint32_t *rgba = malloc((size_t)width * height * sizeof *rgba);
    if (!rgba)
        return OUT_OF_MEMORY(job->error);
    /* libtiff can flip but not turn. Asking for the file's own orientation leaves it all to us. */
    int orientation = tiff_short(file, TIFFTAG_ORIENTATION);
    bool read =
        libtiff.TIFFReadRGBAImageOriented(file->handle, width, height, rgba, orientation, 1);
    if (read)
        read = decoding_take_raster(job, (raster){(int)width, (int)height, RGB, ALPHA_PREMULTIPLIED,
                                                  SAMPLE_8_BITS, .samples = rgba});
    else
        tiff_fails(file);
    free(rgba);
    return read;
}

static bool read_page(tiff_file *file) {
    read_metadata(file);
    if (!pass_over_thumbnail(file))
        return tiff_fails(file);
    read_metadata(file);
    if (!image_size_is_allowed(tiff_long(file, TIFFTAG_IMAGEWIDTH),
                               tiff_long(file, TIFFTAG_IMAGELENGTH), file->job->error))
        return false;
    if (!pixels_are_in_file(file))
        return decoding_ends_early(file->job);
    return tiff_needs_own_unpacking(file) ? tiff_unpack_page(file) : convert_page(file);
}

/* Most raw formats are TIFFs whose first page is a thumbnail, or is the sensor's own data. */
static bool is_surely_raw(byte_span tiff) {
    uint32_t compression = exif_number(tiff, EXIF_COMPRESSION);
    return exif_has(tiff, EXIF_DNG_VERSION) ||
           exif_number(tiff, EXIF_PHOTOMETRIC) == SENSOR_MOSAIC ||
           compression == NIKON_COMPRESSION || compression == SONY_COMPRESSION;
}

static bool may_be_raw(byte_span tiff) {
    bool has_private_header = tiff.size > 12 && memcmp(tiff.bytes + 8, "IIII", 4) == 0;
    return exif_has(tiff, EXIF_MAKE) && (exif_has(tiff, EXIF_SUBDIRECTORIES) || has_private_header);
}

bool read_tiff(decoding *job) {
    job->exif = (byte_span){job->bytes, job->size};
    if (is_surely_raw(job->exif))
        return read_raw(job);
    if (may_be_raw(job->exif) && read_raw(job))
        return true;
    job->format = "TIFF";
    job->note = NULL;
    tiff_file file;
    if (!tiff_open(&file, job))
        return false;
    bool read = read_page(&file);
    libtiff.TIFFClose(file.handle);
    return read;
}
#else
bool read_tiff(decoding *job) {
    return FAIL(job->error, CAPTION_MISSING_LIBRARY,
                "reading TIFF needs libtiff: install libtiff-dev and build caption again");
}
#endif
