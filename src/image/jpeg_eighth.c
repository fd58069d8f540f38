#include "image/jpeg_eighth.h"

#include "image/jpeg_scan.h"

#include <stdio.h>

#include <jpeglib.h>

enum { COMPONENTS = 3, MOST_SAMPLING = 4, MIDDLE = 128, FRACTION_BITS = 16 };

typedef struct jpeg_decompress_struct jpeg_codec;

typedef struct {
    int width, height; /* in pixels of the result */
    int blocks;
    int components[MOST_UNIT_BLOCKS], steps[MOST_UNIT_BLOCKS];
    uint8_t block_at[MOST_SAMPLING][MOST_SAMPLING][COMPONENTS];
} unit_layout;

static bool is_plain_eighth(const jpeg_codec *codec) {
    return codec->output_width == (codec->image_width + DCTSIZE - 1) / DCTSIZE &&
           codec->scale_denom == DCTSIZE && codec->data_precision == 8 && !codec->buffered_image &&
           !codec->arith_code && codec->jpeg_color_space == JCS_YCbCr &&
           codec->comps_in_scan == COMPONENTS;
}

static unit_layout lay_out_unit(const jpeg_codec *codec) {
    unit_layout unit = {.width = codec->max_h_samp_factor, .height = codec->max_v_samp_factor};
    for (int i = 0; i < COMPONENTS; i++) {
        const jpeg_component_info *component = codec->cur_comp_info[i];
        int across = component->h_samp_factor, down = component->v_samp_factor;
        for (int y = 0; y < unit.height; y++)
            for (int x = 0; x < unit.width; x++)
                unit.block_at[y][x][component->component_index] =
                    unit.blocks + y * down / unit.height * across + x * across / unit.width;
        for (int end = unit.blocks + across * down; unit.blocks < end; unit.blocks++) {
            unit.components[unit.blocks] = i;
            unit.steps[unit.blocks] = component->quant_table->quantval[0];
        }
    }
    return unit;
}

static void prepare_coding(jpeg_coding *coding, const jpeg_codec *codec, int component) {
    const JHUFF_TBL *first = codec->dc_huff_tbl_ptrs[codec->cur_comp_info[component]->dc_tbl_no];
    const JHUFF_TBL *others = codec->ac_huff_tbl_ptrs[codec->cur_comp_info[component]->ac_tbl_no];
    jpeg_codes_init(&coding->first, first->bits, first->huffval);
    jpeg_codes_init(&coding->others, others->bits, others->huffval);
    jpeg_leaps_init(coding->leaps, &coding->others);
}

static uint8_t to_byte(int level) {
    return (uint8_t)MAX(0, MIN(level, UINT8_MAX));
}

/* In place, from each block's change to its mean. */
static void sum_changes(const jpeg_scan *scan, const unit_layout *unit, int16_t *values) {
    for (size_t first = 0; first < scan->units; first += scan->interval) {
        int16_t terms[COMPONENTS] = {0};
        for (size_t at = first; at < MIN(first + scan->interval, scan->units); at++)
            for (int block = 0; block < unit->blocks; block++, values++) {
                int16_t *term = &terms[unit->components[block]];
                *term = (int16_t)(*term + *values);
                *values = to_byte(((*term * unit->steps[block] + DCTSIZE / 2) >> 3) + MIDDLE);
            }
    }
}

/* JFIF's formulas, rounded as libjpeg rounds them. */
static void to_rgb(int luma, int blue, int red, uint8_t *pixel) {
    int half = 1 << (FRACTION_BITS - 1);
    pixel[0] = to_byte(luma + ((91881 * red + half) >> FRACTION_BITS));
    pixel[1] = to_byte(luma + ((half - 22554 * blue - 46802 * red) >> FRACTION_BITS));
    pixel[2] = to_byte(luma + ((116130 * blue + half) >> FRACTION_BITS));
}

static void paint(const jpeg_codec *codec, const unit_layout *unit, const int16_t *means,
                  uint8_t *pixels) {
    size_t width = codec->output_width, height = codec->output_height;
    for (size_t y = 0; y < height; y++) {
        const int16_t *row = means + y / unit->height * codec->MCUs_per_row * unit->blocks;
        for (int column = 0; column < unit->width; column++) {
            const uint8_t *at = unit->block_at[y % unit->height][column];
            const int16_t *luma = row + at[0], *blue = row + at[1], *red = row + at[2];
            for (size_t x = column, i = 0; x < width; x += unit->width, i += unit->blocks)
                to_rgb(luma[i], blue[i] - MIDDLE, red[i] - MIDDLE, pixels + (y * width + x) * 3);
        }
    }
}

bool jpeg_read_eighth(const jpeg_codec *codec, int threads, uint8_t *pixels) {
    if (!is_plain_eighth(codec))
        return false;
    unit_layout unit = lay_out_unit(codec);
    jpeg_scan scan = {.data = {codec->src->next_input_byte, codec->src->bytes_in_buffer},
                      .units = (size_t)codec->MCUs_per_row * codec->MCU_rows_in_scan,
                      .unit_blocks = unit.blocks};
    scan.interval = codec->restart_interval ? codec->restart_interval : scan.units;
    arena arena = {0};
    jpeg_coding *codings = arena_alloc(&arena, COMPONENTS, sizeof *codings);
    int16_t *values = arena_alloc(&arena, scan.units, unit.blocks * sizeof *values);
    for (int i = 0; codings && i < COMPONENTS; i++)
        prepare_coding(&codings[i], codec, i);
    for (int block = 0; codings && block < unit.blocks; block++)
        scan.codings[block] = &codings[unit.components[block]];
    bool is_read = !arena.failed && jpeg_scan_read(&scan, threads, values);
    if (is_read) {
        sum_changes(&scan, &unit, values);
        paint(codec, &unit, values, pixels);
    }
    arena_free(&arena);
    return is_read;
}
