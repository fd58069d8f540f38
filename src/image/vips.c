/* The long tail of formats, through libvips. Each goes to the one loader that it is meant for. */
#include "base/optional.h"
#include "image/raster.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

/* Declared here, as libvips's headers need some 150 MB of other libraries' own. */
typedef struct vips_image vips_image;
typedef void log_handler(const char *domain, int level, const char *message, void *data);
int vips_init(const char *program);
void vips_cache_set_max(int operations);
void vips_concurrency_set(int threads);
size_t vips_type_find(const char *base, const char *nickname);
void *vips_blob_new(void *release, const void *bytes, size_t size);
void vips_area_unref(void *area);
int vips_call(const char *operation, ...);
int vips_cast(vips_image *image, vips_image **cast, int format, ...);
int vips_image_get_width(const vips_image *image);
int vips_image_get_height(const vips_image *image);
int vips_image_get_bands(const vips_image *image);
int vips_image_get_format(const vips_image *image);
int vips_image_get_interpretation(const vips_image *image);
size_t vips_image_get_typeof(const vips_image *image, const char *name);
int vips_image_get_blob(const vips_image *image, const char *name, const void **bytes,
                        size_t *size);
int vips_extract_band(vips_image *image, vips_image **bands, int first, ...);
void *vips_image_write_to_memory(vips_image *image, size_t *size);
const char *vips_error_buffer(void);
void vips_error_clear(void);
void g_object_unref(void *object);
void g_free(void *memory);
unsigned g_log_set_handler(const char *domain, int levels, log_handler *handler, void *data);

enum { VIPS_UCHAR = 0, VIPS_USHORT = 2, VIPS_FLOAT = 6, VIPS_CMYK = 15, ALL_LOG_LEVELS = ~0 };

// clang-format off
#define FUNCTIONS(F)                                                                               \
    F(vips_init) F(vips_cache_set_max) F(vips_concurrency_set) F(vips_type_find) F(vips_blob_new)  \
    F(vips_area_unref) F(vips_call) F(vips_cast) F(vips_image_get_width) F(vips_image_get_height)  \
    F(vips_image_get_bands) F(vips_image_get_format) F(vips_image_get_interpretation)              \
    F(vips_image_get_typeof) F(vips_image_get_blob) F(vips_extract_band)                           \
    F(vips_image_write_to_memory) F(vips_error_buffer) F(vips_error_clear) F(g_object_unref)       \
    F(g_free) F(g_log_set_handler)
// clang-format on

static struct { FUNCTIONS(OPTIONAL_POINTER) } vips;

enum { PEAK_BYTES_A_PIXEL = 32, DRAWING_MARGIN = 2, LONGEST_DRAWING = 4096, PSD_HEADER_BYTES = 26 };

static void ignore_message(const char *domain, int level, const char *message, void *data) {
    (void)domain;
    (void)level;
    (void)message;
    (void)data;
}

static void set_up(void) {
    vips.g_log_set_handler("VIPS", ALL_LOG_LEVELS, ignore_message, NULL);
    vips.vips_init("caption");
    vips.vips_cache_set_max(0); /* it would hold on to bytes that we free */
    vips.vips_concurrency_set(1);
}

static bool report_failure(const decoding *job) {
    const char *message = vips.vips_error_buffer(), *after_loader = strstr(message, ": ");
    return decoding_fails(job, after_loader ? after_loader + 2 : "it is malformed");
}

/* Only a drawing has a `scale`. Loading from memory gives it no folder for links to start from. */
static vips_image *load(const decoding *job, const char *loader, double scale) {
    void *blob = vips.vips_blob_new(NULL, job->bytes, job->size);
    vips_image *image = NULL;
    int failed = vips.vips_call(loader, blob, &image, "fail", 1, scale > 0 ? "scale" : NULL, scale,
                                (char *)NULL);
    vips.vips_area_unref(blob);
    if (failed) {
        report_failure(job);
        return NULL;
    }
    return image;
}

static byte_span keep_field(decoding *job, const vips_image *image, const char *name) {
    const void *bytes = NULL;
    size_t size = 0;
    if (vips.vips_image_get_typeof(image, name))
        vips.vips_image_get_blob(image, name, &bytes, &size);
    return decoding_keep(job, bytes, size);
}

static raster describe(const vips_image *image) {
    int bands = vips.vips_image_get_bands(image), format = vips.vips_image_get_format(image);
    raster raster = {vips.vips_image_get_width(image), vips.vips_image_get_height(image),
                     .colours = bands < RGB ? 1 : RGB, .type = SAMPLE_FLOAT};
    if (vips.vips_image_get_interpretation(image) == VIPS_CMYK && bands >= CMYK)
        raster.colours = CMYK;
    if (bands > raster.colours)
        raster.alpha = ALPHA_STRAIGHT;
    if (format == VIPS_UCHAR)
        raster.type = SAMPLE_8_BITS;
    if (format == VIPS_USHORT)
        raster.type = SAMPLE_16_BITS;
    return raster;
}

/* The caller frees them with g_free. */
static void *compute_samples(vips_image *image, const raster *raster) {
    int format = raster->type == SAMPLE_FLOAT ? VIPS_FLOAT : vips.vips_image_get_format(image);
    vips_image *bands, *cast;
    if (vips.vips_extract_band(image, &bands, 0, "n", raster_channels(raster), (char *)NULL))
        return NULL;
    void *samples = NULL;
    if (vips.vips_cast(bands, &cast, format, (char *)NULL) == 0) {
        samples = vips.vips_image_write_to_memory(cast, &(size_t){0});
        vips.g_object_unref(cast);
    }
    vips.g_object_unref(bands);
    return samples;
}

static bool read_image(decoding *job, vips_image *image) {
    raster raster = describe(image);
    job->exif = keep_field(job, image, "exif-data");
    job->xmp = keep_field(job, image, "xmp-data");
    job->colour.icc = keep_field(job, image, "icc-profile-data");
    if (!decoding_admit(job, raster.width, raster.height, PEAK_BYTES_A_PIXEL))
        return false;
    raster.samples = compute_samples(image, &raster);
    if (!raster.samples)
        return report_failure(job);
    bool taken = decoding_take_raster(job, raster);
    vips.g_free(raster.samples);
    return taken;
}

/* A drawing is made at the size that suits the model, be it an icon or a poster. */
static vips_image *load_drawing(decoding *job, const char *loader) {
    vips_image *image = load(job, loader, 1);
    if (!image || job->min_side <= 0)
        return image;
    double width = vips.vips_image_get_width(image), height = vips.vips_image_get_height(image);
    vips.g_object_unref(image);
    job->is_reduced = true;
    double scale = DRAWING_MARGIN * job->min_side / fmin(width, height);
    return load(job, loader, fmin(scale, LONGEST_DRAWING / fmax(width, height)));
}

static bool read_with_loader(decoding *job, const char *loader) {
    vips.vips_error_clear();
    if (!vips.vips_type_find("VipsOperation", loader))
        return FAIL(job->error, CAPTION_MISSING_LIBRARY,
                    "libvips lacks its module for %s (%s), which some systems package apart, as "
                    "vips-jxl or vips-magick",
                    job->format, loader);
    bool is_drawing = strcmp(job->format, "SVG") == 0;
    vips_image *image = is_drawing ? load_drawing(job, loader) : load(job, loader, 0);
    if (!image)
        return false;
    bool read = read_image(job, image);
    vips.g_object_unref(image);
    return read;
}

/* The lock is for a program without caption-decode, whose threads share libvips's messages. No
 * memory may be claimed before it. */
static bool read_with_vips(decoding *job, const char *loader) {
    static const char *const names[] = {FUNCTIONS(OPTIONAL_NAME) NULL};
    static optional_library library = {
        "vips", "42", "reading JPEG XL, JPEG 2000, SVG, PSD or RLE BMP", names, &vips,
        set_up, false};
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!optional_load(&library, job->error))
        return false;
    pthread_mutex_lock(&lock);
    bool read = read_with_loader(job, loader);
    pthread_mutex_unlock(&lock);
    return read;
}

bool read_jpeg_xl(decoding *job) {
    job->orientation = 1; /* the decoder turns it */
    return read_with_vips(job, "jxlload_buffer");
}

bool read_jpeg_2000(decoding *job) {
    return read_with_vips(job, "jp2kload_buffer");
}

bool read_svg(decoding *job) {
    return read_with_vips(job, "svgload_buffer");
}

/* This loader decodes as it opens, so the size has to be checked first. */
static bool read_with_magick(decoding *job, double width, double height) {
    if (!job->wants_pixels || !image_size_is_allowed(width, height, job->error))
        return false;
    job->make_room(job, width * height, 0); /* for the time and memory that its size earns it */
    return read_with_vips(job, "magickload_buffer");
}

bool read_rle_bmp(decoding *job, double width, double height) {
    return read_with_magick(job, width, height);
}

bool read_psd(decoding *job) {
    if (job->size < PSD_HEADER_BYTES + 4)
        return decoding_ends_early(job);
    /* A counted palette follows the header, and then the counted resources. */
    size_t start =
        PSD_HEADER_BYTES + 8 + (size_t)read_number(job->bytes + PSD_HEADER_BYTES, 4, true);
    if (start < job->size)
        read_photoshop_resources(job, (byte_span){job->bytes + start, job->size - start});
    job->orientation = 1; /* Photoshop turns a photo as it opens it */
    return read_with_magick(job, read_number(job->bytes + 18, 4, true),
                            read_number(job->bytes + 14, 4, true));
}
