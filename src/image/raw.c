/* Camera raw files through LibRaw: by their preview, which is how the camera saw the scene, or
 * else developed at half size. */
#include "base/optional.h"
#include "image/raster.h"

#if __has_include(<libraw/libraw.h>)
#include <libraw/libraw.h>
#include <stdlib.h>

// clang-format off
#define FUNCTIONS(F)                                                                               \
    F(libraw_init) F(libraw_close) F(libraw_set_dataerror_handler) F(libraw_open_buffer)           \
    F(libraw_unpack_thumb) F(libraw_dcraw_make_mem_thumb) F(libraw_unpack) F(libraw_dcraw_process) \
    F(libraw_dcraw_make_mem_image) F(libraw_dcraw_clear_mem) F(libraw_strerror)
// clang-format on

/* Its structures change with each soname, so only the headers' own will do. */
#define QUOTED(number) #number
#define TEXT_OF(number) QUOTED(number)

static struct { FUNCTIONS(OPTIONAL_POINTER) } libraw;

enum { PEAK_BYTES_A_PIXEL = 10, FULL_PREVIEW_SIDE = 1024 };

#if LIBRAW_COMPILE_CHECK_VERSION_NOTLESS(0, 22)
typedef INT64 file_offset;
#else
typedef int file_offset;
#endif

/* LibRaw's own handler prints. */
static void note_damage(void *is_damaged, const char *file, const file_offset offset) {
    (void)file;
    (void)offset;
    *(bool *)is_damaged = true;
}

static bool take_bitmap(decoding *job, libraw_processed_image_t *bitmap) {
    if (bitmap->bits != 8 || (bitmap->colors != 1 && bitmap->colors != RGB) ||
        bitmap->data_size < (size_t)bitmap->width * bitmap->height * bitmap->colors)
        return decoding_fails(job, "its colours are of an unknown kind");
    return decoding_take_raster(job, (raster){bitmap->width, bitmap->height, bitmap->colors,
                                              ALPHA_NONE, SAMPLE_8_BITS, .samples = bitmap->data});
}

static bool take_jpeg(decoding *job, const libraw_processed_image_t *jpeg) {
    decoding file = *job;
    job->bytes = jpeg->data;
    job->size = jpeg->data_size;
    bool read = read_jpeg(job);
    job->bytes = file.bytes;
    job->size = file.size;
    return read;
}

static bool read_preview(decoding *job, libraw_data_t *raw) {
    static const int ORIENTATION_OF_FLIP[] = {1, 2, 4, 3, 5, 8, 6, 7};
    int status = libraw.libraw_unpack_thumb(raw);
    libraw_processed_image_t *preview = NULL;
    if (status == LIBRAW_SUCCESS)
        preview = libraw.libraw_dcraw_make_mem_thumb(raw, &status);
    if (!preview)
        return false;
    bool read =
        preview->type == LIBRAW_IMAGE_JPEG ? take_jpeg(job, preview) : take_bitmap(job, preview);
    libraw.libraw_dcraw_clear_mem(preview);
    job->orientation = ORIENTATION_OF_FLIP[raw->sizes.flip & 7];
    return read;
}

/* On failure the job's image is left as it was. */
static bool develop(decoding *job, libraw_data_t *raw, const bool *is_damaged) {
    if (!decoding_admit(job, raw->sizes.raw_width, raw->sizes.raw_height, PEAK_BYTES_A_PIXEL))
        return false;
    raw->params.half_size = MIN(raw->sizes.width, raw->sizes.height) > 2 * FULL_PREVIEW_SIDE;
    raw->params.use_camera_wb = 1;
    int status = libraw.libraw_unpack(raw);
    if (*is_damaged || status == LIBRAW_IO_ERROR)
        return decoding_ends_early(job);
    if (status == LIBRAW_SUCCESS)
        status = libraw.libraw_dcraw_process(raw);
    libraw_processed_image_t *developed = NULL;
    if (status == LIBRAW_SUCCESS)
        developed = libraw.libraw_dcraw_make_mem_image(raw, &status);
    if (!developed)
        return decoding_fails(job, libraw.libraw_strerror(status));
    job->colour = (colour_space){0};
    job->orientation = 1;
    bool taken = take_bitmap(job, developed);
    libraw.libraw_dcraw_clear_mem(developed);
    return taken;
}

static bool read_opened(decoding *job, libraw_data_t *raw, bool *is_damaged) {
    job->exif = (byte_span){job->bytes, job->size};
    job->xmp = decoding_keep(job, raw->idata.xmpdata, raw->idata.xmplen);
    if (!decoding_admit(job, raw->sizes.raw_width, raw->sizes.raw_height, RGB))
        return false;
    bool has_preview = read_preview(job, raw);
    int wanted_side = job->min_side > 0 ? job->min_side : FULL_PREVIEW_SIDE;
    int preview_side = has_preview ? MIN(job->image->width, job->image->height) : 0;
    if (preview_side >= wanted_side) {
        job->is_reduced = preview_side < FULL_PREVIEW_SIDE;
        return true;
    }
    *is_damaged = false;
    if (develop(job, raw, is_damaged))
        return true;
    job->note = "only its small preview could be read";
    return has_preview && job->image;
}

bool read_raw(decoding *job) {
    static const char *const names[] = {FUNCTIONS(OPTIONAL_NAME) NULL};
    static optional_library library = {
        "raw_r",
        TEXT_OF(LIBRAW_SHLIB_CURRENT),
        "reading camera raw files, with LibRaw 0." TEXT_OF(LIBRAW_MINOR_VERSION) ",",
        names,
        &libraw,
        NULL,
        false};
    job->format = "camera raw";
    if (!optional_load(&library, job->error))
        return false;
    libraw_data_t *raw = libraw.libraw_init(0);
    if (!raw)
        return OUT_OF_MEMORY(job->error);
    bool is_damaged = false, read = false;
    libraw.libraw_set_dataerror_handler(raw, note_damage, &is_damaged);
    int status = libraw.libraw_open_buffer(raw, (void *)job->bytes, job->size);
    if (status == LIBRAW_SUCCESS)
        read = read_opened(job, raw, &is_damaged);
    else
        decoding_fails(job, libraw.libraw_strerror(status));
    libraw.libraw_close(raw);
    return read;
}
#else
bool read_raw(decoding *job) {
    return FAIL(
        job->error, CAPTION_MISSING_LIBRARY,
        "reading camera raw files needs LibRaw: install libraw-dev and build caption again");
}
#endif
