/* HEIC and AVIF through libheif, which turns the image upright itself. */
#include "base/optional.h"
#include "image/formats.h"

#if __has_include(<libheif/heif.h>)
#include <libheif/heif.h>
#include <math.h>
#include <string.h>

// clang-format off
#define FUNCTIONS(F)                                                                               \
    F(heif_init) F(heif_get_version) F(heif_get_version_number) F(heif_context_alloc)              \
    F(heif_context_free) F(heif_context_read_from_memory_without_copy)                             \
    F(heif_context_set_max_decoding_threads) F(heif_context_get_primary_image_handle)              \
    F(heif_image_handle_release) F(heif_image_handle_get_width) F(heif_image_handle_get_height)    \
    F(heif_image_handle_has_alpha_channel) F(heif_image_handle_is_premultiplied_alpha)             \
    F(heif_image_handle_get_list_of_thumbnail_IDs) F(heif_image_handle_get_thumbnail)              \
    F(heif_decoding_options_alloc) F(heif_decoding_options_free) F(heif_decode_image)              \
    F(heif_image_release) F(heif_image_get_width) F(heif_image_get_height)                         \
    F(heif_image_get_plane_readonly)
// clang-format on

enum { PEAK_BYTES_A_PIXEL = 10, MOST_THUMBNAILS = 8, READS_IOS_18 = 0x01120000 };

static struct { FUNCTIONS(OPTIONAL_POINTER) } heif;

static void set_up(void) {
    heif.heif_init(NULL);
}

static bool succeeded(const decoding *job, struct heif_error outcome) {
    if (outcome.code == heif_error_Ok)
        return true;
    if (outcome.subcode == heif_suberror_End_of_data)
        return decoding_ends_early(job);
    if (outcome.subcode == heif_suberror_Unsupported_codec)
        return FAIL(job->error, CAPTION_MISSING_LIBRARY,
                    "libheif has no decoder for this %s file (HEIC needs libde265, AVIF dav1d)",
                    job->format);
    if (strcmp(job->format, "HEIC") == 0 && heif.heif_get_version_number() < READS_IOS_18)
        return BAD_INPUT(job->error,
                         "libheif %s cannot read it: %.*s (some iOS 18 photos need libheif 1.18)",
                         heif.heif_get_version(), (int)MIN(140, strcspn(outcome.message, "\n")),
                         outcome.message);
    return decoding_fails(job, outcome.message);
}

static bool copy_pixels(decoding *job, const struct heif_image *decoded, bool has_alpha,
                        bool premultiplied) {
    int pitch, width = heif.heif_image_get_width(decoded, heif_channel_interleaved);
    int height = heif.heif_image_get_height(decoded, heif_channel_interleaved);
    const uint8_t *row =
        heif.heif_image_get_plane_readonly(decoded, heif_channel_interleaved, &pitch);
    if (!decoding_start(job, width, height))
        return false;
    for (size_t y = 0; y < (size_t)height; y++, row += pitch) {
        uint8_t *target = job->image->pixels + y * width * 3;
        if (has_alpha)
            blend_on_white(row, width, premultiplied, target);
        else
            memcpy(target, row, (size_t)width * 3);
    }
    return true;
}

static bool read_item(decoding *job, const struct heif_image_handle *item) {
    if (!decoding_admit(job, heif.heif_image_handle_get_width(item),
                        heif.heif_image_handle_get_height(item), PEAK_BYTES_A_PIXEL))
        return false;
    struct heif_decoding_options *options = heif.heif_decoding_options_alloc();
    options->convert_hdr_to_8bit = true;
    bool has_alpha = heif.heif_image_handle_has_alpha_channel(item);
    enum heif_chroma layout =
        has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
    struct heif_image *decoded = NULL;
    bool read =
        succeeded(job,
                  heif.heif_decode_image(item, &decoded, heif_colorspace_RGB, layout, options)) &&
        copy_pixels(job, decoded, has_alpha, heif.heif_image_handle_is_premultiplied_alpha(item));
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
        read =
            heif.heif_image_handle_get_thumbnail(photo, ids[i], &thumbnail).code == heif_error_Ok &&
            can_stand_in(thumbnail, photo, job->min_side) && read_item(job, thumbnail);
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

bool read_heif(decoding *job) {
    static const char *const names[] = {FUNCTIONS(OPTIONAL_NAME) NULL};
    static optional_library library = {
        "libheif.so.1", "reading HEIC or AVIF", "libheif1", names, &heif, set_up, false};
    if (!optional_load(&library, job->error))
        return false;
    if (!boxes_are_whole(job))
        return decoding_ends_early(job);
    struct heif_context *context = heif.heif_context_alloc();
    struct heif_image_handle *photo = NULL;
    heif.heif_context_set_max_decoding_threads(context, 0);
    bool read = succeeded(job, heif.heif_context_read_from_memory_without_copy(context, job->bytes,
                                                                               job->size, NULL)) &&
                succeeded(job, heif.heif_context_get_primary_image_handle(context, &photo)) &&
                image_size_is_allowed(heif.heif_image_handle_get_width(photo),
                                      heif.heif_image_handle_get_height(photo), job->error) &&
                (read_thumbnail(job, photo) || read_item(job, photo));
    heif.heif_image_handle_release(photo);
    heif.heif_context_free(context);
    return read;
}
#else
bool read_heif(decoding *job) {
    return FAIL(job->error, CAPTION_MISSING_LIBRARY,
                "reading HEIC or AVIF needs libheif: install libheif-dev and build caption again");
}
#endif
