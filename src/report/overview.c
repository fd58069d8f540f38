#include "report/overview.h"

#include "report/regions.h"
#include "report/things.h"

#include <math.h>
#include <string.h>

enum { NARROWEST = 320, GROUND = 24, SMALLEST_TEXT = 14, MOST_LARGE_LINES = 3 };
/* A region holds what has this share of its map's peak, and this many times an even spread. */
static const float SHARE_OF_PEAK = 0.3f, TIMES_EVEN = 1.3f;
static const float LINE_SPACING = 1.3f;

/* Okabe and Ito's colours, which stay apart for the colour-blind; the last three are made lighter,
 * to be read on the dark ground. */
static const uint8_t COLOURS[MOST_REGIONS][3] = {
    {245, 166, 20}, {86, 180, 233}, {40, 200, 150}, {232, 135, 190}, {240, 228, 66}};
static const uint8_t LIGHT_INK[3] = {235, 235, 235}, DARK_INK[3] = {GROUND, GROUND, GROUND};

typedef struct {
    const caption_sentence *sentence;
    mention *mentions;
    int mention_count, count;
    int shown[MOST_REGIONS]; /* the first mention of each region's thing */
    region regions[MOST_REGIONS];
} overview;

typedef struct {
    int left, top, right, bottom;
} box;

/* The mean of its words' maps, against an even spread, with each cell blurred into its neighbours.
 * Returns the peak. */
static float measure_mention(const caption_sentence *sentence, mention mention, float *levels) {
    int rows = sentence->rows, columns = sentence->columns;
    float gain = (float)(rows * columns) / (float)(mention.end_word - mention.first_word), peak = 0;
    for (int cell = 0; cell < rows * columns; cell++) {
        levels[cell] = 0;
        for (int near = 0; near < 9; near++) {
            int down = near / 3 - 1, across = near % 3 - 1;
            int row = MAX(0, MIN(cell / columns + down, rows - 1));
            int column = MAX(0, MIN(cell % columns + across, columns - 1));
            float weight = gain * (down ? 0.15f : 0.7f) * (across ? 0.15f : 0.7f);
            for (int i = mention.first_word; i < mention.end_word; i++)
                levels[cell] +=
                    weight * caption_sentence_word(sentence, i)->attention[row * columns + column];
        }
        peak = MAX(peak, levels[cell]);
    }
    return peak;
}

/* A thing tells the more, the sharper its map and the more often it is named. */
static float telling_power(const overview *self, int index, float peak) {
    int mentions = 0;
    for (int i = index; i < self->mention_count; i++)
        mentions += self->mentions[i].original == index;
    return peak > TIMES_EVEN ? (float)mentions * (float)log((double)peak) : 0;
}

/* `levels` has room for a map of each mention. */
static void choose_things(overview *self, float *levels) {
    size_t cells = (size_t)self->sentence->rows * self->sentence->columns;
    SCOPED float *powers = must(calloc(self->mention_count + 1, sizeof *powers));
    for (int i = 0; i < self->mention_count; i++) {
        float *own = levels + i * cells;
        float peak = measure_mention(self->sentence, self->mentions[i], own);
        float least = MAX(SHARE_OF_PEAK * peak, TIMES_EVEN);
        for (size_t cell = 0; cell < cells; cell++)
            own[cell] = (own[cell] - least) / MAX(peak, least);
        powers[i] = telling_power(self, i, peak);
    }
    for (int i = 0; i < self->mention_count; i++) {
        int stronger = 0;
        for (int other = 0; other < self->mention_count; other++)
            stronger += powers[other] > powers[i] || (powers[other] == powers[i] && other < i);
        if (!(powers[i] > 0) || stronger >= MOST_REGIONS)
            continue;
        self->regions[self->count] = (region){levels + i * cells, .colour = COLOURS[self->count]};
        self->shown[self->count++] = i;
    }
}

static bool overlaps(box a, box b) {
    return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

/* The nearest place above or below that is within the photo and free. Empty if there is none. */
static box place_label(const canvas *photo, const region *region, int width, int height,
                       const box *taken, int count) {
    int left = MAX(0, MIN(region->x - width / 2, photo->width - width));
    int wanted_top = MAX(0, MIN(region->y - height / 2, photo->height - height));
    for (int step = 0; step <= 2 * count; step++) {
        int top = wanted_top + (step % 2 ? 1 : -1) * ((step + 1) / 2) * (height + 2);
        box place = {left, top, left + width, top + height};
        bool is_free = top >= 0 && place.bottom <= photo->height && place.right <= photo->width;
        for (int i = 0; i < count; i++)
            is_free &= !overlaps(place, taken[i]);
        if (is_free)
            return place;
    }
    return (box){0};
}

/* Each region also bears its name, so that colour is never the only clue. */
static void draw_labels(const overview *self, canvas *photo, float size) {
    box taken[MOST_REGIONS] = {0};
    for (int i = 0; i < self->count; i++) {
        const region *region = &self->regions[i];
        mention named = self->mentions[self->shown[i]];
        SCOPED char *name =
            format("%.*s", named.end - named.start, self->sentence->text + named.start);
        int width = (int)(text_width(name, size) + size), height = (int)(size * 1.35f);
        if (region->depth > 0)
            taken[i] = place_label(photo, region, width, height, taken, i);
        if (taken[i].right == 0)
            continue;
        canvas_pill(photo, taken[i].left, taken[i].top, width, height, region->colour);
        canvas_text(photo, name, (float)taken[i].left + size / 2,
                    taken[i].top + (int)(size * 0.95f), size, DARK_INK);
    }
}

/* The colour of the text at a byte. Lowers `end` to where that may change. */
static const uint8_t *ink_at(const overview *self, int at, int *end) {
    for (const mention *named = self->mentions; named < self->mentions + self->mention_count;
         named++) {
        if (named->end <= at)
            continue;
        *end = MIN(*end, at < named->start ? named->start : named->end);
        for (int i = 0; at >= named->start && i < self->count; i++)
            if (self->shown[i] == named->original && self->regions[i].depth > 0)
                return self->regions[i].colour;
        break;
    }
    return LIGHT_INK;
}

static bool is_within_name(const overview *self, int at) {
    int end = at + 1;
    return ink_at(self, at, &end) != LIGHT_INK;
}

static float span_width(const char *text, int start, int end, float size) {
    SCOPED char *span = format("%.*s", end - start, text + start);
    return text_width(span, size);
}

/* A line ends at the last space that fits, outside a name; or else at the first there is. */
static int line_end(const overview *self, const char *text, int start, float size, float room) {
    int end = start;
    for (int at = start + 1; text[at - 1]; at++) {
        if (text[at] && (text[at] != ' ' || is_within_name(self, at)))
            continue;
        if (end > start && span_width(text, start, at, size) > room)
            break;
        end = at;
    }
    return end;
}

/* Centred, and made smaller if it is wider than `room`. */
static void draw_line(const overview *self, canvas *page, const char *text, int start, int end,
                      int baseline, float size, float room) {
    size *= MIN(1, room / MAX(span_width(text, start, end, size), 1));
    float pen = ((float)page->width - span_width(text, start, end, size)) / 2;
    for (int at = start, next; at < end; at = next) {
        next = end;
        const uint8_t *ink = ink_at(self, at, &next);
        SCOPED char *span = format("%.*s", next - at, text + at);
        pen = canvas_text(page, span, pen, baseline, size, ink);
    }
}

/* Returns the number of lines; without a page it only counts them. */
static int draw_caption(const overview *self, canvas *page, int top, float size, float room) {
    SCOPED char *text = format("%s", self->sentence->text);
    for (char *at = text; *at; at++)
        if ((uint8_t)*at < ' ')
            *at = ' ';
    int lines = 0;
    for (int start = (int)strspn(text, " "); text[start]; lines++) {
        int end = line_end(self, text, start, size, room);
        if (page)
            draw_line(self, page, text, start, end,
                      top + (int)(size * (0.92f + LINE_SPACING * (float)lines)), size, room);
        start = end + (int)strspn(text + end, " ");
    }
    return lines;
}

static bool write_page(sink *sink, const overview *self, const canvas *photo, int width, float size,
                       caption_error *error) {
    int margin = (int)(size * 0.7f);
    float room = (float)(width - 2 * margin);
    if (draw_caption(self, NULL, 0, size, room) > MOST_LARGE_LINES)
        size = MAX(size * 0.68f, SMALLEST_TEXT);
    /* The narrowest room that takes no more lines, so that none is left with one word. */
    int lines = draw_caption(self, NULL, 0, size, room);
    while (lines > 1 && lines <= MOST_LARGE_LINES && room > (float)width / 2 &&
           draw_caption(self, NULL, 0, size, room - size) == lines)
        room -= size;

    canvas page;
    int height = photo->height + 2 * margin + (int)(size * LINE_SPACING * (float)lines);
    if (!canvas_init(&page, width, height, GROUND, error))
        return false;
    canvas_paste(&page, photo->pixels, photo->width, photo->height, (width - photo->width) / 2, 0);
    draw_caption(self, &page, photo->height + margin, size, room);
    bool written = write_png(sink, OVERVIEW, &page, error);
    free(page.pixels);
    return written;
}

bool write_overview(sink *sink, const caption_image *image, const caption_sentence *sentence,
                    caption_error *error) {
    SCOPED mention *mentions = must(calloc(sentence->word_count + 1, sizeof *mentions));
    overview self = {sentence, mentions, .mention_count = find_mentions(sentence, mentions)};
    size_t cells = (size_t)sentence->rows * sentence->columns;
    SCOPED float *levels = must(calloc(self.mention_count + 1, cells * sizeof *levels));
    choose_things(&self, levels);

    canvas photo;
    if (!canvas_init(&photo, caption_image_width(image), caption_image_height(image), 0, error))
        return false;
    canvas_paste(&photo, caption_image_pixels(image), photo.width, photo.height, 0, 0);
    int width = MAX(MAX(photo.width, photo.height * 5 / 8), NARROWEST);
    float size = (float)MAX(width, photo.height) / 22;
    size = MAX(size, SMALLEST_TEXT);
    bool written = draw_regions(&photo, self.regions, self.count, sentence->rows, sentence->columns,
                                size / 11, error);
    if (written) {
        draw_labels(&self, &photo, MAX(size * 0.7f, SMALLEST_TEXT));
        written = write_page(sink, &self, &photo, width, size, error);
    }
    free(photo.pixels);
    return written;
}
