/* HEIC and AVIF through libheif, which turns the image upright itself. */
#include "base/optional.h"
#include "image/raster.h"
#include "platform/advice.h"

#if __has_include(<libheif/heif.h>)
#include <libheif/heif.h>
#include <math.h>
#include <string.h>

// clang-format off
#if LIBHEIF_HAVE_VERSION(1, 13, 0)
#define SINCE_1_13(F) F(heif_init) F(heif_context_set_max_decoding_threads)
#else
#define SINCE_1_13(F)
#endif
#if LIBHEIF_HAVE_VERSION(1, 12, 0)
#define SINCE_1_12(F) F(heif_image_handle_is_premultiplied_alpha)
#else
#define SINCE_1_12(F)
#endif
#define FUNCTIONS(F)                                                                               \
    SINCE_1_12(F) SINCE_1_13(F) F(heif_get_version) F(heif_get_version_number)                     \
    F(heif_context_alloc) F(heif_context_free) F(heif_context_read_from_memory_without_copy)       \
    F(heif_context_get_primary_image_handle) F(heif_image_handle_release)                          \
    F(heif_image_handle_get_width) F(heif_image_handle_get_height)                                 \
    F(heif_image_handle_has_alpha_channel) F(heif_image_handle_get_list_of_thumbnail_IDs)          \
    F(heif_image_handle_get_thumbnail) F(heif_image_handle_get_list_of_metadata_block_IDs)         \
    F(heif_image_handle_get_metadata_size) F(heif_image_handle_get_metadata)                       \
    F(heif_image_handle_get_raw_color_profile_size) F(heif_image_handle_get_raw_color_profile)     \
    F(heif_image_handle_get_nclx_color_profile) F(heif_nclx_color_profile_free)                    \
    F(heif_decoding_options_alloc) F(heif_decoding_options_free) F(heif_decode_image)              \
    F(heif_image_release) F(heif_image_get_width) F(heif_image_get_height)                         \
    F(heif_image_get_plane_readonly)
// clang-format on

enum { PEAK_BYTES_A_PIXEL = 10, MOST_THUMBNAILS = 8, READS_IOS_18 = 0x01120000 };
/* heif_suberror_No_matching_decoder_installed, which the headers may be too old to name. */
enum { NO_PLUGIN = 6003 };

static struct { FUNCTIONS(OPTIONAL_POINTER) } heif;

static void set_up(void) {
#if LIBHEIF_HAVE_VERSION(1, 13, 0)
    heif.heif_init(NULL);
#endif
}

static bool succeeded(const decoding *job, struct heif_error outcome) {
    if (outcome.code == heif_error_Ok)
        return true;
    if (outcome.subcode == heif_suberror_End_of_data)
        return decoding_ends_early(job);
    if (outcome.subcode == heif_suberror_Unsupported_codec || (int)outcome.subcode == NO_PLUGIN)
        return FAIL(
            job->error, CAPTION_MISSING_LIBRARY,
            "libheif has no decoder for this %s file: install its plugin (%s)", job->format,
            install_advice("heif-plugin", strcmp(job->format, "HEIC") == 0 ? "libde265" : "dav1d")
                .text);
    if (strcmp(job->format, "HEIC") == 0 && heif.heif_get_version_number() < READS_IOS_18)
        return BAD_INPUT(job->error,
                         "libheif %s cannot read it: %.*s (some iOS 18 photos need libheif 1.18)",
                         heif.heif_get_version(), (int)MIN(140, strcspn(outcome.message, "\n")),
                         outcome.message);
    return decoding_fails(job, outcome.message);
}

static byte_span keep_block(decoding *job, const struct heif_image_handle *photo,
                            const char *type) {
    heif_item_id id;
    if (heif.heif_image_handle_get_list_of_metadata_block_IDs(photo, type, &id, 1) < 1)
        return (byte_span){0};
    size_t size = heif.heif_image_handle_get_metadata_size(photo, id);
    uint8_t *bytes = arena_alloc(&job->arena, size, 1);
    if (!bytes || heif.heif_image_handle_get_metadata(photo, id, bytes).code != heif_error_Ok)
        return (byte_span){0};
    return (byte_span){bytes, size};
}

static void read_metadata(decoding *job, const struct heif_image_handle *photo) {
    job->orientation = 1;
    job->xmp = keep_block(job, photo, "mime");
    byte_span exif = keep_block(job, photo, "Exif"); /* it starts by saying where its header is */
    size_t start = exif.size >= 4 ? 4 + (size_t)read_number(exif.bytes, 4, true) : 0;
    if (start < exif.size)
        job->exif = (byte_span){exif.bytes + start, exif.size - start};
    size_t size = heif.heif_image_handle_get_raw_color_profile_size(photo);
    uint8_t *icc = size > 0 ? arena_alloc(&job->arena, size, 1) : NULL;
    if (icc && heif.heif_image_handle_get_raw_color_profile(photo, icc).code == heif_error_Ok) {
        job->colour.icc = (byte_span){icc, size};
        return;
    }
    struct heif_color_profile_nclx *codes = NULL;
    if (heif.heif_image_handle_get_nclx_color_profile(photo, &codes).code == heif_error_Ok) {
        job->colour.primaries = codes->color_primaries;
        job->colour.transfer = codes->transfer_characteristics;
        heif.heif_nclx_color_profile_free(codes);
    }
}

static alpha_kind alpha_of(const struct heif_image_handle *item) {
    if (!heif.heif_image_handle_has_alpha_channel(item))
        return ALPHA_NONE;
#if LIBHEIF_HAVE_VERSION(1, 12, 0)
    if (heif.heif_image_handle_is_premultiplied_alpha(item))
        return ALPHA_PREMULTIPLIED;
#endif
    return ALPHA_STRAIGHT;
}

static bool take_pixels(decoding *job, const struct heif_image *decoded, alpha_kind alpha) {
    int pitch;
    const uint8_t *samples =
        heif.heif_image_get_plane_readonly(decoded, heif_channel_interleaved, &pitch);
    int width = heif.heif_image_get_width(decoded, heif_channel_interleaved);
    int height = heif.heif_image_get_height(decoded, heif_channel_interleaved);
    return decoding_take_raster(
        job, (raster){width, height, RGB, alpha, SAMPLE_8_BITS, (void *)samples, pitch});
}

static bool read_item(decoding *job, const struct heif_image_handle *item) {
    if (!decoding_admit(job, heif.heif_image_handle_get_width(item),
                        heif.heif_image_handle_get_height(item), PEAK_BYTES_A_PIXEL))
        return false;
    struct heif_decoding_options *options = heif.heif_decoding_options_alloc();
    options->convert_hdr_to_8bit = true;
    alpha_kind alpha = alpha_of(item);
    enum heif_chroma layout =
        alpha == ALPHA_NONE ? heif_chroma_interleaved_RGB : heif_chroma_interleaved_RGBA;
    struct heif_image *decoded = NULL;
    bool read = succeeded(
        job, heif.heif_decode_image(item, &decoded, heif_colorspace_RGB, layout, options));
    if (read)
        read = take_pixels(job, decoded, alpha);
    heif.heif_image_release(decoded);
    heif.heif_decoding_options_free(options);
    return read;
}

/* A thumbnail of another shape is cropped, padded or unturned, and one without alpha is flattened.
 */
static bool can_stand_in(const struct heif_image_handle *thumbnail,
                         const struct heif_image_handle *photo, int min_side) {
    double width = heif.heif_image_handle_get_width(thumbnail);
    double height = heif.heif_image_handle_get_height(thumbnail);
    double photo_aspect =
        (double)heif.heif_image_handle_get_width(photo) / heif.heif_image_handle_get_height(photo);
    return min_side > 0 && MIN(width, height) >= min_side &&
           fabs(width / height / photo_aspect - 1) < 0.02 &&
           !heif.heif_image_handle_has_alpha_channel(photo);
}

static bool read_thumbnail(decoding *job, const struct heif_image_handle *photo) {
    heif_item_id ids[MOST_THUMBNAILS];
    int count = heif.heif_image_handle_get_list_of_thumbnail_IDs(photo, ids, MOST_THUMBNAILS);
    bool read = false;
    for (int i = 0; i < count && !read; i++) {
        struct heif_image_handle *thumbnail = NULL;
        if (heif.heif_image_handle_get_thumbnail(photo, ids[i], &thumbnail).code != heif_error_Ok)
            continue;
        if (can_stand_in(thumbnail, photo, job->min_side))
            read = read_item(job, thumbnail);
        heif.heif_image_handle_release(thumbnail);
    }
    return read;
}

/* Decoding only a thumbnail would not notice a file that is cut short, but the last box shows it.
 */
static bool boxes_are_whole(const decoding *job) {
    for (uint64_t at = 0, length; at + 16 <= job->size; at += length) {
        uint32_t short_length;
        memcpy(&short_length, job->bytes + at, sizeof short_length);
        memcpy(&length, job->bytes + at + 8, sizeof length);
        length = __builtin_bswap32(short_length) == 1 ? __builtin_bswap64(length)
                                                      : __builtin_bswap32(short_length);
        const uint8_t *name = job->bytes + at + 4;
        if (length > job->size - at)
            return memcmp(name, "mdat", 4) != 0 && memcmp(name, "meta", 4) != 0;
        if (length < 8)
            break;
    }
    return true;
}

static bool read_photo(decoding *job, const struct heif_image_handle *photo) {
    read_metadata(job, photo);
    if (!image_size_is_allowed(heif.heif_image_handle_get_width(photo),
                               heif.heif_image_handle_get_height(photo), job->error))
        return false;
    job->is_reduced = read_thumbnail(job, photo);
    if (job->is_reduced)
        return true;
    return read_item(job, photo);
}

static bool read_container(decoding *job, struct heif_context *context) {
    struct heif_image_handle *photo = NULL;
    if (!succeeded(job, heif.heif_context_read_from_memory_without_copy(context, job->bytes,
                                                                        job->size, NULL)))
        return false;
    if (!succeeded(job, heif.heif_context_get_primary_image_handle(context, &photo)))
        return false;
    bool read = read_photo(job, photo);
    heif.heif_image_handle_release(photo);
    return read;
}

bool read_heif(decoding *job) {
    static const char *const names[] = {FUNCTIONS(OPTIONAL_NAME) NULL};
    static optional_library library = {"heif", "1",  "reading HEIC or AVIF", names, &heif,
                                       set_up, false};
    if (!optional_load(&library, job->error))
        return false;
    if (!boxes_are_whole(job))
        return decoding_ends_early(job);
    struct heif_context *context = heif.heif_context_alloc();
#if LIBHEIF_HAVE_VERSION(1, 13, 0)
    heif.heif_context_set_max_decoding_threads(context, job->threads > 1 ? job->threads : 0);
#endif
    bool read = read_container(job, context);
    heif.heif_context_free(context);
    return read;
}
#else
bool read_heif(decoding *job) {
    return FAIL(job->error, CAPTION_MISSING_LIBRARY,
                "reading HEIC or AVIF needs libheif: install libheif-dev and build caption again");
}
#endif
