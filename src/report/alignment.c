#include "report/alignment.h"

#include "report/canvas.h"
#include "report/scale.h"

#include <math.h>

enum {
    CELL_WIDTH = 84,
    CELL_HEIGHT = 36,
    LEFT = 190,
    TOP = 44,
    MARGIN = 16,
    LEGEND_WIDTH = 200,
    LEGEND_HEIGHT = 56,
    TEXT_SIZE = 20,
};

static void fill(canvas *picture, float share, int left, int top, int width, int height) {
    uint8_t colour[3];
    level_colour((int)lrintf(255 * fminf(fmaxf(share, 0), 1)), colour);
    for (int y = top; y < top + height; y++)
        for (int x = left; x < left + width; x++)
            canvas_paste(picture, colour, 1, 1, x, y);
}

static void draw_legend(canvas *picture, int top) {
    int left = (picture->width - LEGEND_WIDTH) / 2;
    for (int x = 0; x < LEGEND_WIDTH; x++)
        fill(picture, (float)x / (LEGEND_WIDTH - 1), left + x, top, 1, 12);
    canvas_label(picture, "0", left, top + 28, 15, LEGEND_WIDTH);
    canvas_label(picture, "share of attention", left + LEGEND_WIDTH / 2, top + 28, 15,
                 LEGEND_WIDTH);
    canvas_label(picture, "1", left + LEGEND_WIDTH, top + 28, 15, LEGEND_WIDTH);
}

bool write_alignment(sink *sink, const char *name, const caption_result *translation,
                     caption_error *error) {
    const caption_sentence *sentence = caption_result_sentence(translation, 0);
    int bottom = TOP + sentence->word_count * CELL_HEIGHT;
    canvas picture;
    if (!canvas_init(&picture, LEFT + sentence->columns * CELL_WIDTH + MARGIN,
                     bottom + LEGEND_HEIGHT, 255, error))
        return false;
    for (int column = 0; column < sentence->columns; column++)
        canvas_label(&picture, caption_result_source_word(translation, column),
                     LEFT + column * CELL_WIDTH + CELL_WIDTH / 2, TOP - 12, TEXT_SIZE,
                     CELL_WIDTH - 6);
    for (int row = 0, top = TOP; row < sentence->word_count; row++, top += CELL_HEIGHT) {
        const caption_word *word = caption_sentence_word(sentence, row);
        canvas_label(&picture, word->text, LEFT / 2, top + 24, TEXT_SIZE, LEFT - MARGIN);
        for (int column = 0; column < sentence->columns; column++)
            fill(&picture, word->attention[column], LEFT + column * CELL_WIDTH, top, CELL_WIDTH - 1,
                 CELL_HEIGHT - 1);
    }
    draw_legend(&picture, bottom + MARGIN);
    bool written = write_png(sink, name, &picture, error);
    free(picture.pixels);
    return written;
}
