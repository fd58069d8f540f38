/* JPEG through libjpeg-turbo. Devices break the format in many small ways, so a file is judged by
 * one thing: whether all of its image data arrived. */
#include "image/exif.h"
#include "image/jpeg_eighth.h"
#include "image/raster.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

enum { MOST_SCANS = 500, INVERTED_BLACK = 150, INVERTED_GRAY = 12 };

typedef struct {
    struct jpeg_decompress_struct codec; /* first, so that a callback's pointer is also ours */
    struct jpeg_error_mgr errors;
    jmp_buf escape;
    decoding *job;
    bool reached_end_of_file;
} jpeg_reader;

static void give_up(j_common_ptr codec) {
    jpeg_reader *reader = (jpeg_reader *)codec;
    int code = codec->err->msg_code;
    char reason[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, reason);
    if (code == JERR_OUT_OF_MEMORY)
        (void)OUT_OF_MEMORY(reader->job->error);
    else if (reader->reached_end_of_file || code == JWRN_HIT_MARKER)
        decoding_ends_early(reader->job);
    else
        decoding_fails(reader->job, reason);
    if (code == JERR_IMAGE_TOO_BIG) /* our own limit makes the clearer message */
        image_size_is_allowed(reader->codec.image_width, reader->codec.image_height,
                              reader->job->error);
    longjmp(reader->escape, 1);
}

static void judge_warning(j_common_ptr codec, int level) {
    (void)level;
    int code = codec->err->msg_code;
    if (code == JWRN_JPEG_EOF)
        ((jpeg_reader *)codec)->reached_end_of_file = true;
    /* After these the library makes pixels up. */
    if (code == JWRN_HIT_MARKER || code == JWRN_MUST_RESYNC || code == JWRN_HUFF_BAD_CODE)
        give_up(codec);
}

static void read_metadata(decoding *job, j_decompress_ptr codec) {
    static const char XMP[] = "http://ns.adobe.com/xap/1.0/";
    static const char PHOTOSHOP[] = "Photoshop 3.0";
    for (jpeg_saved_marker_ptr at = codec->marker_list; at; at = at->next) {
        byte_span block = {at->data, at->data_length};
        bool is_xmp = block.size > sizeof XMP && memcmp(block.bytes, XMP, sizeof XMP) == 0;
        bool says_more =
            !job->exif.bytes || (exif_orientation(block) && !exif_orientation(job->exif));
        if (is_xmp && !job->xmp.bytes)
            job->xmp = decoding_keep(job, block.bytes + sizeof XMP, block.size - sizeof XMP);
        else if (exif_is_valid(block) && says_more)
            job->exif = decoding_keep(job, block.bytes, block.size);
        else if (block.size > sizeof PHOTOSHOP && !memcmp(block.bytes, PHOTOSHOP, sizeof PHOTOSHOP))
            read_photoshop_resources(
                job, (byte_span){block.bytes + sizeof PHOTOSHOP, block.size - sizeof PHOTOSHOP});
    }
    JOCTET *profile;
    unsigned size;
    if (jpeg_read_icc_profile(codec, &profile, &size)) {
        job->colour.icc = decoding_keep(job, profile, size);
        free(profile);
    }
}

/* The library's reduction is a box filter, so our own resize is left at least half as much again.
 */
static unsigned choose_reduction(const struct jpeg_decompress_struct *codec, int min_side) {
    double side = MIN(codec->image_width, codec->image_height);
    unsigned reduction = 1;
    while (min_side > 0 && reduction < 8 && side / (reduction * 2) >= 1.5 * min_side)
        reduction *= 2;
    return reduction;
}

/* With `every_bit`, a progressive file must also have sent its last refinements. */
static bool has_all_components(const struct jpeg_decompress_struct *codec, bool every_bit) {
    for (int c = 0; c < codec->num_components; c++) {
        if (!codec->comp_info[c].quant_table)
            return false;
        for (int k = 0; every_bit && codec->progressive_mode && k < DCTSIZE2; k++)
            if (codec->coef_bits[c][k] != 0)
                return false;
    }
    return true;
}

/* Stops at the last scan, so whatever follows it does no harm. */
static bool read_scans(jpeg_reader *reader) {
    struct jpeg_decompress_struct *codec = &reader->codec;
    int event;
    while ((event = jpeg_consume_input(codec)) != JPEG_REACHED_EOI) {
        if (event == JPEG_SCAN_COMPLETED && has_all_components(codec, true))
            break;
        if (codec->input_scan_number > MOST_SCANS)
            return decoding_fails(reader->job, "it has over 500 scans");
    }
    if (!has_all_components(codec, reader->reached_end_of_file))
        return decoding_ends_early(reader->job);
    return true;
}

static void read_rows(j_decompress_ptr codec, uint8_t *samples) {
    size_t pitch = (size_t)codec->output_width * codec->output_components;
    while (codec->output_scanline < codec->output_height) {
        JSAMPROW row = samples + codec->output_scanline * pitch;
        jpeg_read_scanlines(codec, &row, 1);
    }
}

static bool read_rgb(decoding *job, j_decompress_ptr codec) {
    if (!decoding_start(job, (int)codec->output_width, (int)codec->output_height))
        return false;
    uint8_t *pixels = job->image->pixels;
    if (!jpeg_read_eighth(codec, job->threads, pixels))
        read_rows(codec, pixels);
    colour_transform transform = colour_transform_new(job, RGB, false);
    if (transform.handle)
        colour_transform_apply(transform, pixels,
                               (size_t)codec->output_width * codec->output_height, pixels);
    colour_transform_free(transform);
    return true;
}

/* No separation hides its detail under black ink while it also prints gray in all three colours. */
static bool seems_inverted(const uint8_t *inks, size_t count) {
    uint64_t detail = 0, detail_under_black = 0, gray = 0;
    for (const uint8_t *ink = inks + CMYK; ink < inks + count * CMYK; ink += CMYK) {
        uint64_t change = 1;
        for (int c = 0; c < RGB; c++)
            change += abs(ink[c] - ink[c - CMYK]);
        detail += change;
        detail_under_black += change * ink[3];
        gray += MIN(ink[0], MIN(ink[1], ink[2]));
    }
    return detail_under_black > detail * INVERTED_BLACK && gray > count * INVERTED_GRAY;
}

/* Adobe's files store the inks inverted and say so in a marker, which some tools strip. */
static bool read_inks(decoding *job, j_decompress_ptr codec) {
    size_t count = (size_t)codec->output_width * codec->output_height;
    uint8_t *inks = arena_alloc(&job->arena, count, CMYK);
    if (!inks)
        return OUT_OF_MEMORY(job->error);
    read_rows(codec, inks);
    bool is_inverted = codec->saw_Adobe_marker || seems_inverted(inks, count);
    for (size_t i = 0; is_inverted && i < count * CMYK; i++)
        inks[i] = (uint8_t)~inks[i];
    if (!codec->saw_Adobe_marker)
        job->note = is_inverted ? "it does not say how its CMYK is stored; it was read as inverted"
                                : "it does not say how its CMYK is stored; it was read as plain";
    return decoding_take_raster(job, (raster){(int)codec->output_width, (int)codec->output_height,
                                              CMYK, ALPHA_NONE, SAMPLE_8_BITS, .samples = inks});
}

static bool read_guarded(jpeg_reader *reader) {
    if (setjmp(reader->escape))
        return false;
    decoding *job = reader->job;
    struct jpeg_decompress_struct *codec = &reader->codec;
    jpeg_create_decompress(codec);
    jpeg_mem_src(codec, job->bytes, job->size);
    jpeg_save_markers(codec, JPEG_APP0 + 1, 0xffff);
    jpeg_save_markers(codec, JPEG_APP0 + 2, 0xffff);
    if (!job->wants_pixels)
        jpeg_save_markers(codec, JPEG_APP0 + 13, 0xffff);
    jpeg_read_header(codec, TRUE);
    read_metadata(job, codec);
    codec->out_color_space = codec->num_components == 4 ? JCS_CMYK : JCS_RGB;
    codec->scale_denom = choose_reduction(codec, job->min_side);
    job->is_reduced = codec->scale_denom > 1;
    codec->buffered_image = jpeg_has_multiple_scans(codec);

    double coefficient_bytes = codec->buffered_image ? 2 * codec->num_components : 0;
    double output_bytes =
        (codec->num_components == CMYK ? 10.0 : 6.0) / codec->scale_denom / codec->scale_denom;
    double copy_bytes = (double)job->size / codec->image_width / codec->image_height;
    if (!decoding_admit(job, codec->image_width, codec->image_height,
                        coefficient_bytes + output_bytes + copy_bytes))
        return false;
    jpeg_start_decompress(codec);
    if (codec->buffered_image) {
        if (!read_scans(reader))
            return false;
        jpeg_start_output(codec, codec->input_scan_number);
    }
    bool read = codec->out_color_space == JCS_CMYK ? read_inks(job, codec) : read_rgb(job, codec);
    /* Arithmetic coding reads zeros past the end without a warning. */
    if (codec->arith_code && reader->reached_end_of_file)
        return decoding_ends_early(job);
    return read;
}

bool read_jpeg(decoding *job) {
    jpeg_reader reader = {.job = job};
    reader.codec.err = jpeg_std_error(&reader.errors);
    reader.errors.error_exit = give_up;
    reader.errors.emit_message = judge_warning;
    bool read = read_guarded(&reader);
    jpeg_destroy_decompress(&reader.codec);
    return read;
}
