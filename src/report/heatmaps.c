#include "report/heatmaps.h"

#include "report/canvas.h"
#include "report/files.h"
#include "report/scale.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

enum {
    TILE = 256,
    NARROWEST_CELL = 170,
    GAP = 10,
    TITLE_HEIGHT = 52,
    LABEL_HEIGHT = 34,
    LEGEND_HEIGHT = 66,
    LEGEND_WIDTH = 280,
    LEGEND_BAR = 12,
};

/* The word's levels, enlarged smoothly as a gray picture. */
static caption_image *enlarge_levels(const caption_sentence *sentence, const caption_word *word,
                                     int width, int height) {
    int cells = sentence->rows * sentence->columns;
    SCOPED uint8_t *gray = must(malloc((size_t)cells * 3));
    for (size_t cell = 0; cell < (size_t)cells; cell++)
        memset(gray + cell * 3, attention_level(word->attention[cell], cells), 3);
    caption_image *small =
        must(caption_image_from_rgb(gray, sentence->columns, sentence->rows, NULL));
    caption_image *large = must(caption_image_resize(small, width, height, NULL));
    caption_image_free(small);
    return large;
}

static canvas overlay(const caption_image *photo, const caption_sentence *sentence, int word) {
    canvas result = canvas_new(caption_image_width(photo), caption_image_height(photo), 0);
    caption_image *levels = enlarge_levels(sentence, caption_sentence_word(sentence, word),
                                           result.width, result.height);
    const uint8_t *under = caption_image_pixels(photo), *level = caption_image_pixels(levels);
    uint8_t colours[256][3];
    for (int i = 0; i < 256; i++)
        level_colour(i, colours[i]);
    for (size_t i = 0; i < (size_t)result.width * result.height * 3; i++)
        result.pixels[i] = (uint8_t)(under[i] + (colours[level[i]][i % 3] - under[i]) *
                                                    SCALE_OPACITY_PERCENT / 100);
    caption_image_free(levels);
    return result;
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

/* The photo, and then each word with its probability. */
static canvas contact_sheet(const caption_image *photo, const caption_sentence *sentence) {
    caption_image *tile = fit_image(photo, TILE);
    int width = caption_image_width(tile), height = caption_image_height(tile);
    int count = sentence->word_count + 1, columns = count <= 12 ? MIN(count, 4) : 5;
    int cell_width = MAX(width, NARROWEST_CELL) + GAP, cell_height = height + LABEL_HEIGHT + GAP;
    int legend_top = TITLE_HEIGHT + divide_up(count, columns) * cell_height;
    canvas sheet = canvas_new(columns * cell_width + GAP, legend_top + LEGEND_HEIGHT, 255);
    canvas_label(&sheet, sentence->text, sheet.width / 2, 36, 28, sheet.width - 2 * GAP);
    canvas_paste(&sheet, caption_image_pixels(tile), width, height, (GAP + cell_width - width) / 2,
                 TITLE_HEIGHT);
    for (int i = 1; i < count; i++) {
        int centre = (GAP + cell_width) / 2 + i % columns * cell_width;
        int top = TITLE_HEIGHT + i / columns * cell_height;
        canvas map = overlay(tile, sentence, i - 1);
        canvas_paste(&sheet, map.pixels, width, height, centre - width / 2, top);
        free(map.pixels);
        const caption_word *word = caption_sentence_word(sentence, i - 1);
        SCOPED char *label = word->is_unknown
                                 ? format("%s  (unknown)", word->text)
                                 : format("%s  %.0f%%", word->text, 100 * word->probability);
        canvas_label(&sheet, label, centre, top + height + 26, 24, cell_width - GAP);
    }
    draw_legend(&sheet, legend_top);
    caption_image_free(tile);
    return sheet;
}

/* An earlier caption of the photo had other words, whose maps would otherwise stay among ours. */
static void remove_earlier_maps(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    unlinkat(dirfd(listing), CONTACT_SHEET, 0);
    for (struct dirent *entry; (entry = readdir(listing));)
        if (fnmatch("[0-9][0-9]?([0-9])-*.png", entry->d_name, FNM_EXTMATCH) == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}

static bool save(const char *folder, const char *name, canvas picture) {
    SCOPED char *path = path_join(folder, name);
    bool saved = write_png(path, &picture);
    free(picture.pixels);
    return saved;
}

char *heatmap_name(int index, const char *word) {
    char *name = format("%02d-%.100s.png", index + 1, word);
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '_';
    return name;
}

bool write_heatmaps(const char *folder, const caption_image *photo,
                    const caption_sentence *sentence, int length) {
    remove_earlier_maps(folder);
    caption_image *fitted = fit_image(photo, length);
    bool saved = true;
    for (int i = 0; saved && i < sentence->word_count; i++) {
        SCOPED char *name = heatmap_name(i, caption_sentence_word(sentence, i)->text);
        saved = save(folder, name, overlay(fitted, sentence, i));
    }
    caption_image_free(fitted);
    return saved && save(folder, CONTACT_SHEET, contact_sheet(photo, sentence));
}
