#include "report/heatmaps.h"

#include "report/canvas.h"
#include "report/overview.h"
#include "report/paths.h"
#include "report/scale.h"

#include <string.h>

enum {
    TILE = 256,
    NARROWEST_CELL = 170,
    GAP = 10,
    TITLE_HEIGHT = 52,
    LABEL_HEIGHT = 34,
    LEGEND_HEIGHT = 66,
    LEGEND_WIDTH = 280,
    LEGEND_BAR = 12,
    TITLE_SIZE = 28,
    LETTER_WIDTH = 8, /* of a long title, which is smaller */
    TITLE_LINE = 24,
    MOST_ALL_SHOWN = 24, /* words; a longer caption shows only its telling ones */
    MOST_TELLING = 14,
};

/* The word's levels, enlarged smoothly as a gray picture. */
static caption_image *enlarge_levels(const caption_sentence *sentence, const caption_word *word,
                                     int width, int height, caption_error *error) {
    int cells = sentence->rows * sentence->columns;
    SCOPED uint8_t *gray = must(malloc((size_t)cells * 3));
    for (size_t cell = 0; cell < (size_t)cells; cell++)
        memset(gray + cell * 3, attention_level(word->attention[cell], cells), 3);
    caption_image *small = caption_image_from_rgb(gray, sentence->columns, sentence->rows, error);
    if (!small)
        return NULL;
    caption_image *large = caption_image_resize(small, width, height, error);
    caption_image_free(small);
    return large;
}

static void blend(const uint8_t *under, const uint8_t *over, size_t count,
                  uint8_t *restrict mixed) {
    for (size_t i = 0; i < count; i++) {
        int16_t change = (int16_t)((over[i] - under[i]) * SCALE_OPACITY_PERCENT);
        mixed[i] = (uint8_t)(under[i] + change / 100);
    }
}

/* Draws the photo under a gray picture of levels, with its top left corner at `left` and `top`. */
static void draw_levels(canvas *target, int left, int top, const caption_image *photo,
                        const uint8_t *level) {
    int width = caption_image_width(photo), height = caption_image_height(photo);
    const uint8_t *under = caption_image_pixels(photo);
    uint8_t colours[256][4] = {0};
    for (int i = 0; i < 256; i++)
        level_colour(i, colours[i]);
    size_t pitch = (size_t)width * 3;
    SCOPED uint8_t *heat = must(malloc(pitch + 1));
    for (size_t y = top; y < (size_t)top + height; y++, under += pitch, level += pitch) {
        for (size_t i = 0; i < pitch; i += 3)
            memcpy(heat + i, colours[level[i]], 4); /* one store is quicker than two */
        blend(under, heat, pitch, target->pixels + (y * target->width + left) * 3);
    }
}

static bool draw_overlay(canvas *target, int left, int top, const caption_image *photo,
                         const caption_sentence *sentence, int word, caption_error *error) {
    int width = caption_image_width(photo), height = caption_image_height(photo);
    caption_image *levels =
        enlarge_levels(sentence, caption_sentence_word(sentence, word), width, height, error);
    if (!levels)
        return false;
    draw_levels(target, left, top, photo, caption_image_pixels(levels));
    caption_image_free(levels);
    return true;
}

static void draw_legend(canvas *sheet, int top) {
    int left = (sheet->width - LEGEND_WIDTH) / 2;
    for (int x = 0; x < LEGEND_WIDTH; x++) {
        uint8_t colour[3];
        level_colour(x * 255 / (LEGEND_WIDTH - 1), colour);
        for (int y = 0; y < LEGEND_BAR; y++)
            canvas_paste(sheet, colour, 1, 1, left + x, top + y);
    }
    for (int i = 0; i <= SCALE_DOUBLINGS; i++) {
        SCOPED char *tick = format("%g\u00d7", SCALE_LOWEST * (1 << i));
        canvas_label(sheet, tick, left + i * LEGEND_WIDTH / SCALE_DOUBLINGS, top + 28, 15, TILE);
    }
    canvas_label(sheet, "attention, against an even spread", sheet->width / 2, top + 48, 15,
                 sheet->width);
}

static float peak_of(const caption_sentence *sentence, const caption_word *word) {
    float peak = 0;
    for (int cell = 0; cell < sentence->rows * sentence->columns; cell++)
        peak = MAX(peak, word->attention[cell]);
    return peak;
}

/* A keyword's first use tells the more, the sharper its map and the surer the model. */
static float telling_power(const caption_sentence *sentence, int index) {
    const caption_word *word = caption_sentence_word(sentence, index);
    for (int earlier = 0; earlier < index; earlier++)
        if (strcmp(caption_sentence_word(sentence, earlier)->text, word->text) == 0)
            return 0;
    return word->is_keyword ? peak_of(sentence, word) * (1 + word->probability) : 0;
}

/* Fills `shown` with words' numbers, in their order, and returns how many. */
static int choose_words(const caption_sentence *sentence, int shown[MOST_ALL_SHOWN]) {
    SCOPED float *powers = must(calloc(sentence->word_count, sizeof *powers));
    for (int i = 0; i < sentence->word_count; i++)
        powers[i] = telling_power(sentence, i);
    int count = 0;
    for (int i = 0; i < sentence->word_count; i++) {
        int stronger = 0;
        for (int other = 0; other < sentence->word_count; other++)
            stronger += powers[other] > powers[i] || (powers[other] == powers[i] && other < i);
        if (sentence->word_count <= MOST_ALL_SHOWN || (powers[i] > 0 && stronger < MOST_TELLING))
            shown[count++] = i;
    }
    return count;
}

/* Breaks a long text at spaces. Returns the number of lines; without a sheet it only counts them.
 */
static int draw_title(canvas *sheet, const char *text, int width) {
    size_t room = width / LETTER_WIDTH;
    float size = strlen(text) > room ? TITLE_SIZE * 2 / 3.0f : TITLE_SIZE;
    int lines = 0;
    for (; *text; lines++) {
        size_t length = strlen(text);
        if (length > room)
            length = room + strcspn(text + room, " ");
        SCOPED char *line = format("%.*s", (int)length, text);
        if (sheet)
            canvas_label(sheet, line, width / 2, 36 + lines * TITLE_LINE, size, width - 2 * GAP);
        text += length + (text[length] == ' ');
    }
    return MAX(lines, 1);
}

static char *label_of(const caption_word *word) {
    double percent = 100.0 * word->probability;
    if (word->is_unknown)
        return format("%s  (unknown)", word->text);
    if (percent < 0.1)
        return format("%s  <0.1%%", word->text);
    return format("%s  %.*f%%", word->text, percent < 0.95, percent);
}

/* The photo, and then each word with its probability. */
static bool draw_sheet(canvas *sheet, const caption_image *tile, const caption_sentence *sentence,
                       caption_error *error) {
    int width = caption_image_width(tile), height = caption_image_height(tile);
    int shown[MOST_ALL_SHOWN];
    int count = choose_words(sentence, shown) + 1, columns = count <= 12 ? MIN(count, 4) : 5;
    int cell_width = MAX(width, NARROWEST_CELL) + GAP, cell_height = height + LABEL_HEIGHT + GAP;
    int sheet_width = columns * cell_width + GAP;
    int title_height =
        TITLE_HEIGHT + (draw_title(NULL, sentence->text, sheet_width) - 1) * TITLE_LINE;
    int legend_top = title_height + divide_up(count, columns) * cell_height;
    if (!canvas_init(sheet, sheet_width, legend_top + LEGEND_HEIGHT, 255, error))
        return false;
    draw_title(sheet, sentence->text, sheet_width);
    canvas_paste(sheet, caption_image_pixels(tile), width, height, (GAP + cell_width - width) / 2,
                 title_height);
    for (int i = 1; i < count; i++) {
        int centre = (GAP + cell_width) / 2 + i % columns * cell_width;
        int top = title_height + i / columns * cell_height;
        if (!draw_overlay(sheet, centre - width / 2, top, tile, sentence, shown[i - 1], error))
            return false;
        const caption_word *word = caption_sentence_word(sentence, shown[i - 1]);
        SCOPED char *label = label_of(word);
        canvas_label(sheet, label, centre, top + height + 26, 24, cell_width - GAP);
    }
    draw_legend(sheet, legend_top);
    return true;
}

static bool write_sheet(sink *sink, const caption_image *photo, const caption_sentence *sentence,
                        caption_error *error) {
    caption_image *tile = fit_image(photo, TILE, error);
    if (!tile)
        return false;
    canvas sheet = {0};
    bool written = draw_sheet(&sheet, tile, sentence, error);
    if (written)
        written = write_png(sink, CONTACT_SHEET, &sheet, error);
    free(sheet.pixels);
    caption_image_free(tile);
    return written;
}

static bool write_overlays(sink *sink, const caption_image *photo, const caption_sentence *sentence,
                           caption_error *error) {
    canvas picture;
    if (!canvas_init(&picture, caption_image_width(photo), caption_image_height(photo), 0, error))
        return false;
    bool written = true;
    for (int i = 0; written && i < sentence->word_count; i++) {
        SCOPED char *name = heatmap_name(i, caption_sentence_word(sentence, i)->text);
        written = draw_overlay(&picture, 0, 0, photo, sentence, i, error);
        if (written)
            written = write_png(sink, name, &picture, error);
    }
    free(picture.pixels);
    return written;
}

static void fill_box(canvas *levels, const caption_reading *print,
                     const caption_printed_word *word) {
    double across = (double)levels->width / print->width;
    double down = (double)levels->height / print->height;
    int left = (int)(word->x * across), top = (int)(word->y * down);
    int right = MIN((int)((word->x + word->width) * across) + 1, levels->width);
    int bottom = MIN((int)((word->y + word->height) * down) + 1, levels->height);
    for (size_t y = top; y < (size_t)bottom; y++)
        memset(levels->pixels + (y * levels->width + left) * 3, (int)(255 * word->confidence),
               (size_t)(right - left) * 3);
}

bool write_print_map(sink *sink, const caption_image *photo, const caption_reading *print,
                     int length, caption_error *error) {
    caption_image *fitted = fit_image(photo, length, error);
    if (!fitted)
        return false;
    canvas map;
    bool written =
        canvas_init(&map, caption_image_width(fitted), caption_image_height(fitted), 0, error);
    if (written) {
        for (int i = 0; i < print->word_count; i++)
            fill_box(&map, print, caption_reading_word(print, i));
        draw_levels(&map, 0, 0, fitted,
                    map.pixels); /* a row's levels are read before it is drawn */
        written = write_png(sink, PRINT_MAP, &map, error);
        free(map.pixels);
    }
    caption_image_free(fitted);
    return written;
}

char *heatmap_name(int index, const char *word) {
    char *name = format("%02d-%.100s.png", index + 1, word);
    make_name_legal(name);
    return name;
}

bool is_heatmap_name(const char *name) {
    size_t digits = strspn(name, "0123456789");
    return (digits == 2 || digits == 3) && name[digits] == '-' &&
           strcmp(path_extension(name), ".png") == 0;
}

bool write_heatmaps(sink *sink, const caption_image *photo, const caption_sentence *sentence,
                    int length, caption_error *error) {
    caption_image *fitted = fit_image(photo, length, error);
    if (!fitted)
        return false;
    bool written = write_overlays(sink, fitted, sentence, error);
    if (written)
        written = write_overview(sink, fitted, sentence, error);
    caption_image_free(fitted);
    if (!written)
        return false;
    return write_sheet(sink, photo, sentence, error);
}

bool write_word_map(sink *sink, const char *name, const caption_image *photo,
                    const caption_sentence *sentence, int length, caption_error *error) {
    caption_image *fitted = fit_image(photo, length, error);
    if (!fitted)
        return false;
    canvas picture = {0};
    bool written = canvas_init(&picture, caption_image_width(fitted), caption_image_height(fitted),
                               0, error) &&
                   draw_overlay(&picture, 0, 0, fitted, sentence, 0, error) &&
                   write_png(sink, name, &picture, error);
    free(picture.pixels);
    caption_image_free(fitted);
    return written;
}
