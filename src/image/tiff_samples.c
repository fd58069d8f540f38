/* Gray, RGB and CMYK pages with samples of any depth, and with any further channels. */
#if __has_include(<tiffio.h>)
#include "image/tiff_file.h"

#include <string.h>

enum { SPARE_BYTES_A_PIXEL = 4 };

/* A part is a strip or a tile, of all the samples or of one plane. */
typedef struct {
    int bits, format, samples, planes;
    int alpha_sample; /* or -1 */
    bool is_inverted, is_tiled;
    size_t part_width, part_height, row_bytes;
} page_layout;

static int colours_of(const tiff_file *file) {
    int photometric = tiff_short(file, TIFFTAG_PHOTOMETRIC);
    if (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_MINISWHITE)
        return 1;
    if (photometric == PHOTOMETRIC_RGB)
        return RGB;
    return photometric == PHOTOMETRIC_SEPARATED ? CMYK : 0;
}

bool tiff_needs_own_unpacking(const tiff_file *file) {
    int colours = colours_of(file), samples = tiff_short(file, TIFFTAG_SAMPLESPERPIXEL);
    if (colours == 0 || samples < colours)
        return false;
    return colours == CMYK || samples > colours || tiff_short(file, TIFFTAG_BITSPERSAMPLE) > 8 ||
           tiff_short(file, TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_INT;
}

/* A further channel is transparency only if it says so. */
static void find_alpha(const tiff_file *file, page_layout *layout, raster *raster) {
    uint16_t count = 0, *kinds = NULL;
    libtiff.TIFFGetField(file->handle, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    layout->alpha_sample = -1;
    for (int i = count - 1; i >= 0; i--) {
        int sample = layout->samples - count + i;
        if (kinds[i] == EXTRASAMPLE_UNSPECIFIED || sample < raster->colours)
            continue;
        layout->alpha_sample = sample;
        raster->alpha = kinds[i] == EXTRASAMPLE_ASSOCALPHA ? ALPHA_PREMULTIPLIED : ALPHA_STRAIGHT;
    }
}

static page_layout read_layout(const tiff_file *file, raster *raster) {
    page_layout layout = {
        .bits = tiff_short(file, TIFFTAG_BITSPERSAMPLE),
        .format = tiff_short(file, TIFFTAG_SAMPLEFORMAT),
        .samples = tiff_short(file, TIFFTAG_SAMPLESPERPIXEL),
        .planes = 1,
        .is_inverted = tiff_short(file, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISWHITE,
        .is_tiled = libtiff.TIFFIsTiled(file->handle),
        .part_width = raster->width,
        .part_height = MIN(tiff_long(file, TIFFTAG_ROWSPERSTRIP), (uint32_t)raster->height),
    };
    if (tiff_short(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE)
        layout.planes = layout.samples;
    if (layout.is_tiled) {
        layout.part_width = tiff_long(file, TIFFTAG_TILEWIDTH);
        layout.part_height = tiff_long(file, TIFFTAG_TILELENGTH);
    }
    layout.row_bytes = (layout.part_width * (layout.samples / layout.planes) * layout.bits + 7) / 8;
    find_alpha(file, &layout, raster);
    raster->type = layout.bits <= 8 ? SAMPLE_8_BITS : SAMPLE_16_BITS;
    if (layout.bits > 16 || layout.format == SAMPLEFORMAT_INT ||
        layout.format == SAMPLEFORMAT_IEEEFP)
        raster->type = SAMPLE_FLOAT;
    return layout;
}

static bool is_supported(const page_layout *layout) {
    if (layout->format == SAMPLEFORMAT_IEEEFP)
        return layout->bits == 16 || layout->bits == 32 || layout->bits == 64;
    return layout->format <= SAMPLEFORMAT_VOID && layout->bits >= 1 && layout->bits <= 32;
}

/* libtiff puts whole bytes in the machine's order; other depths run from the highest bit. */
static uint64_t bits_at(const uint8_t *row, size_t index, int bits) {
    uint64_t value = 0;
    if (bits % 8 == 0) {
        memcpy(&value, row + index * bits / 8, bits / 8);
        return value;
    }
    for (size_t bit = index * bits; bit < (index + 1) * bits; bit++)
        value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
    return value;
}

static float as_float(uint64_t value, const page_layout *layout) {
    union {
        uint64_t bits;
        float single;
        double twice;
    } number = {value};
    if (layout->format == SAMPLEFORMAT_IEEEFP && layout->bits == 16)
        return half_to_float((uint16_t)value);
    if (layout->format == SAMPLEFORMAT_IEEEFP)
        return layout->bits == 32 ? number.single : (float)number.twice;
    if (layout->format == SAMPLEFORMAT_INT && value >> (layout->bits - 1))
        return (float)((int64_t)value - ((int64_t)1 << layout->bits));
    return (float)value;
}

static void store(const raster *raster, const page_layout *layout, size_t index, bool is_inverted,
                  uint64_t value) {
    if (raster->type == SAMPLE_FLOAT) {
        float number = as_float(value, layout);
        ((float *)raster->samples)[index] = is_inverted ? 1 - number : number;
        return;
    }
    uint32_t largest = (1U << layout->bits) - 1;
    uint32_t level = is_inverted ? largest - (uint32_t)value : (uint32_t)value;
    if (raster->type == SAMPLE_8_BITS)
        ((uint8_t *)raster->samples)[index] = (uint8_t)(level * UINT8_MAX / largest);
    else
        ((uint16_t *)raster->samples)[index] = (uint16_t)(level * UINT16_MAX / largest);
}

static void unpack_part(const raster *raster, const page_layout *layout, const uint8_t *part,
                        int plane, size_t left, size_t top) {
    size_t width = MIN(layout->part_width, raster->width - left);
    size_t height = MIN(layout->part_height, raster->height - top);
    int channels = raster_channels(raster), step = layout->samples / layout->planes;
    for (int channel = 0; channel < channels; channel++) {
        bool is_colour = channel < raster->colours;
        int sample = (is_colour ? channel : layout->alpha_sample) - plane;
        if (sample < 0 || sample >= step)
            continue;
        for (size_t y = 0; y < height; y++)
            for (size_t x = 0; x < width; x++)
                store(raster, layout, ((top + y) * raster->width + left + x) * channels + channel,
                      is_colour && layout->is_inverted,
                      bits_at(part + y * layout->row_bytes, x * step + sample, layout->bits));
    }
}

static bool read_parts(const tiff_file *file, const page_layout *layout, const raster *raster,
                       uint8_t *part) {
    __auto_type read_part =
        layout->is_tiled ? libtiff.TIFFReadEncodedTile : libtiff.TIFFReadEncodedStrip;
    tmsize_t size = (tmsize_t)(layout->row_bytes * layout->part_height);
    uint32_t index = 0;
    for (int plane = 0; plane < layout->planes; plane++)
        for (size_t top = 0; top < (size_t)raster->height; top += layout->part_height)
            for (size_t left = 0; left < (size_t)raster->width; left += layout->part_width) {
                if (read_part(file->handle, index++, part, size) < 0)
                    return tiff_fails(file);
                unpack_part(raster, layout, part, plane, left, top);
            }
    return true;
}

bool tiff_unpack_page(tiff_file *file) {
    decoding *job = file->job;
    raster raster = {(int)tiff_long(file, TIFFTAG_IMAGEWIDTH),
                     (int)tiff_long(file, TIFFTAG_IMAGELENGTH), .colours = colours_of(file)};
    page_layout layout = read_layout(file, &raster);
    if (!is_supported(&layout))
        return decoding_fails(job, "its samples are complex, or of an unusual size");
    double part_bytes = (double)layout.row_bytes * (double)layout.part_height;
    if (part_bytes == 0 || part_bytes > CAPTION_MAX_FILE_BYTES)
        return decoding_fails(job, "its strips or tiles are empty, or over 1 GiB each");
    size_t pixels = (size_t)raster.width * raster.height;
    size_t pixel_bytes = (size_t)raster_channels(&raster) * raster.type;
    if (!decoding_admit(job, raster.width, raster.height,
                        (double)pixel_bytes + SPARE_BYTES_A_PIXEL + part_bytes / (double)pixels))
        return false;
    arena scratch = {0};
    uint8_t *part = arena_alloc(&scratch, layout.row_bytes, layout.part_height);
    raster.samples = arena_alloc(&scratch, pixels, pixel_bytes);
    bool read = false;
    if (scratch.failed)
        (void)OUT_OF_MEMORY(job->error);
    else if (read_parts(file, &layout, &raster, part))
        read = decoding_take_raster(job, raster);
    arena_free(&scratch);
    return read;
}
#endif
