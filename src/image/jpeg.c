/* JPEG through libjpeg-turbo. Devices break the format in many small ways, so a file is judged by
 * one thing: whether all of its image data arrived. */
#include "image/formats.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

enum { MOST_SCANS = 500 };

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
    else if (code == JERR_IMAGE_TOO_BIG)
        (void)(image_size_is_allowed(reader->codec.image_width, reader->codec.image_height,
                                     reader->job->error) &&
               decoding_fails(reader->job, reason));
    else if (reader->reached_end_of_file || code == JWRN_HIT_MARKER)
        decoding_ends_early(reader->job);
    else
        decoding_fails(reader->job, reason);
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

static int find_orientation(const struct jpeg_decompress_struct *codec) {
    int orientation = 0;
    for (jpeg_saved_marker_ptr at = codec->marker_list; at && !orientation; at = at->next)
        orientation = exif_orientation(at->data, at->data_length);
    return orientation;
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

/* Adobe's files, which say so in a marker, store the inks inverted. */
static void cmyk_to_rgb(const uint8_t *inks, size_t count, bool inverted, uint8_t *rgb) {
    int flip = inverted ? 0 : 255;
    for (size_t i = 0; i < count; i++, inks += 4, rgb += 3)
        for (int channel = 0; channel < 3; channel++)
            rgb[channel] = (uint8_t)(((inks[channel] ^ flip) * (inks[3] ^ flip) + 127) / 255);
}

static void read_rows(struct jpeg_decompress_struct *codec, caption_image *image) {
    JSAMPARRAY inks = NULL;
    if (codec->out_color_space == JCS_CMYK)
        inks = codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, image->width * 4, 1);
    while (codec->output_scanline < codec->output_height) {
        JSAMPROW row = image->pixels + (size_t)codec->output_scanline * image->width * 3;
        jpeg_read_scanlines(codec, inks ? inks : &row, 1);
        if (inks)
            cmyk_to_rgb(inks[0], image->width, codec->saw_Adobe_marker, row);
    }
}

static bool read_guarded(jpeg_reader *reader) {
    if (setjmp(reader->escape))
        return false;
    decoding *job = reader->job;
    struct jpeg_decompress_struct *codec = &reader->codec;
    jpeg_create_decompress(codec);
    jpeg_mem_src(codec, job->bytes, job->size);
    jpeg_save_markers(codec, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(codec, TRUE);
    job->orientation = find_orientation(codec);
    codec->out_color_space = codec->num_components == 4 ? JCS_CMYK : JCS_RGB;
    codec->scale_denom = choose_reduction(codec, job->min_side);
    codec->buffered_image = jpeg_has_multiple_scans(codec);

    double coefficient_bytes = codec->buffered_image ? 2 * codec->num_components : 0;
    double output_bytes = 6.0 / codec->scale_denom / codec->scale_denom;
    if (!decoding_admit(job, codec->image_width, codec->image_height,
                        coefficient_bytes + output_bytes))
        return false;
    jpeg_start_decompress(codec);
    if (codec->buffered_image) {
        if (!read_scans(reader))
            return false;
        jpeg_start_output(codec, codec->input_scan_number);
    }
    if (!decoding_start(job, (int)codec->output_width, (int)codec->output_height))
        return false;
    read_rows(codec, job->image);
    /* Arithmetic coding reads zeros past the end without a warning. */
    return !(codec->arith_code && reader->reached_end_of_file) || decoding_ends_early(job);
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
