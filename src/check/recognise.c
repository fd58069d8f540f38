#include "check/recognise.h"

#include "check/kept_reading.h"
#include "check/tesseract.h"
#include "image/image.h"
#include "text/words.h"

#include <math.h>
#include <string.h>

enum {
    MOST_PIXELS_ENLARGED = 1920 * 1100,
    MOST_PIXELS = 40 * 1000 * 1000,
    SPARSE_SIDE = 640,
    SHORTEST_SIDE = 8,
    SHORTEST_TELLING_WORD = 3, /* in bytes: Tesseract is often sure of a letter in a smudge */
    FEWEST_BYTES_TO_TURN = 8,
};
static const float GOOD_SHARE = 0.75f, POOR_SHARE = 0.4f, LEAST_LINE_CONFIDENCE = 0.5f;

typedef struct {
    page_style style;
    int turn;
} way;

/* In the order in which they are tried. */
static const way WAYS[] = {
    {.turn = 0},
    {.style.has_local_threshold = true},
    {.style.is_sparse = true},
    {.turn = 180},
    {.turn = 90},
    {.turn = 270},
};

/* A reading, with the bytes of its telling words and of those among them that are sure. */
typedef struct {
    reading found;
    int bytes, sure_bytes;
} trial;

/* Tesseract wants letters about twice as tall as a screen shows them. Sparse words are those
 * of a sign or a logo, and may well be too large for it. */
static double scale_for(const caption_image *image, page_style style) {
    if (style.is_sparse)
        return fmin(2, (double)SPARSE_SIDE / MAX(image->width, image->height));
    double pixels = (double)image->width * image->height;
    double scale = pixels <= MOST_PIXELS_ENLARGED ? 2 : fmin(1, sqrt(MOST_PIXELS / pixels));
    return fmin(scale, (double)TESSERACT_LONGEST_SIDE / MAX(image->width, image->height));
}

/* With a light ground, as a local threshold needs. */
static gray_page gray_page_of(const caption_image *image, arena *arena) {
    size_t count = (size_t)image->width * image->height, dark = 0;
    uint8_t *gray = arena_alloc(arena, count, 1);
    for (size_t i = 0; gray && i < count; i++) {
        const uint8_t *rgb = image->pixels + 3 * i;
        gray[i] = (uint8_t)((77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2] + 128) >> 8);
        dark += gray[i] < 128;
    }
    for (size_t i = 0; gray && 2 * dark > count && i < count; i++)
        gray[i] = 255 - gray[i];
    return (gray_page){image->width, image->height, gray};
}

static bool read_page(tesseract *engine, const caption_image *image, way way, pool *pool,
                      reading *found, arena *words, caption_error *error) {
    double scale = scale_for(image, way.style);
    int width = (int)lround(image->width * scale), height = (int)lround(image->height * scale);
    if (MIN(width, height) < SHORTEST_SIDE)
        return true;
    caption_image *shown = caption_image_resize(image, width, height, error);
    if (shown)
        shown = image_turn(shown, way.turn, error);
    if (!shown)
        return false;
    arena pixels = {0};
    gray_page page = gray_page_of(shown, &pixels);
    caption_image_free(shown);
    if (pixels.failed)
        return OUT_OF_MEMORY(error);
    bool is_read = tesseract_read(engine, &page, way.style, pool, found, words, error);
    arena_free(&pixels);
    found->public.turn = way.turn;
    return is_read;
}

/* Words that run up or down the page do not count, so that a sideways page is still turned. */
static void count_bytes(trial *trial) {
    for (int i = 0; i < trial->found.public.word_count; i++) {
        const caption_printed_word *word = &trial->found.words[i];
        text_span core = find_word(word->text);
        int length = (int)(core.end - core.start);
        if (length < SHORTEST_TELLING_WORD)
            continue;
        trial->bytes += length;
        if (is_surely_read(word) && word->width > word->height)
            trial->sure_bytes += length;
    }
}

static bool is_sure_of(const trial *trial, float share) {
    return trial->sure_bytes > 0 && (float)trial->sure_bytes >= share * (float)trial->bytes;
}

/* Some words read the same upside down, and a picture is seldom turned, so a turn needs more. */
static bool is_better(const trial *rival, const trial *best) {
    if (rival->found.public.turn == best->found.public.turn)
        return rival->sure_bytes > best->sure_bytes;
    return is_sure_of(rival, POOR_SHARE) &&
           rival->sure_bytes >= MAX(FEWEST_BYTES_TO_TURN, 2 * best->sure_bytes);
}

static bool find_best(tesseract *engine, const caption_image *image, const recognition *wanted,
                      trial *best, arena *arena, caption_error *error) {
    int most_bytes = 0, most_ways = wanted->tries_once ? 1 : COUNT_OF(WAYS);
    for (int i = 0; i < most_ways && !is_sure_of(best, GOOD_SHARE); i++) {
        if (WAYS[i].turn && (is_sure_of(best, POOR_SHARE) || most_bytes < FEWEST_BYTES_TO_TURN))
            break;
        trial rival = {0};
        if (!read_page(engine, image, WAYS[i], wanted->pool, &rival.found, arena, error))
            return false;
        count_bytes(&rival);
        most_bytes = MAX(most_bytes, rival.bytes);
        if (i == 0 || is_better(&rival, best))
            *best = rival;
    }
    return true;
}

/* From the page that Tesseract was shown to the picture. */
static void place_word(caption_printed_word *word, const caption_reading *page,
                       const caption_image *image) {
    double left = (double)word->x / page->width, top = (double)word->y / page->height;
    double right = (double)(word->x + word->width) / page->width;
    double bottom = (double)(word->y + word->height) / page->height;
    for (int turn = 0; turn < page->turn; turn += 90) {
        double old_left = left;
        left = top;
        top = 1 - right;
        right = bottom;
        bottom = 1 - old_left;
    }
    word->x = MIN((int)lround(left * image->width), image->width - 1);
    word->y = MIN((int)lround(top * image->height), image->height - 1);
    word->width = MAX(1, (int)lround(right * image->width) - word->x);
    word->height = MAX(1, (int)lround(bottom * image->height) - word->y);
}

static bool lies_in(const caption_printed_word *word, const float *region,
                    const caption_image *image) {
    double x = (word->x + word->width / 2.0) / image->width - region[0];
    double y = (word->y + word->height / 2.0) / image->height - region[1];
    return x >= 0 && x <= region[2] && y >= 0 && y <= region[3];
}

/* Tesseract reads something into every smudge and icon, and is seldom sure of it. */
static bool is_legible(const caption_printed_word *line, int count) {
    float sum = 0, bytes = 0;
    for (int i = 0; i < count; i++) {
        text_span core = find_word(line[i].text);
        sum += line[i].confidence * (float)(core.end - core.start);
        bytes += (float)(core.end - core.start);
    }
    return bytes > 0 && sum >= LEAST_LINE_CONFIDENCE * bytes;
}

/* Keeps the lines that are legible, numbers them from 0, and puts their words in their places. */
static void settle(reading *found, const caption_image *image, const float *region) {
    caption_printed_word *words = found->words;
    int count = found->public.word_count, kept = 0;
    for (int first = 0, end; first < count; first = end) {
        end = first + 1;
        while (end < count && words[end].line == words[first].line)
            end++;
        if (!is_legible(words + first, end - first))
            continue;
        int line = kept > 0 ? words[kept - 1].line + 1 : 0;
        for (int i = first; i < end; i++) {
            place_word(&words[i], &found->public, image);
            words[i].line = line;
            if (!region || lies_in(&words[i], region, image))
                words[kept++] = words[i];
        }
    }
    found->public.word_count = kept;
    found->public.width = image->width;
    found->public.height = image->height;
}

static const reading *read_anew(const caption_image *image, const recognition *wanted, arena *kept,
                                caption_error *error) {
    tesseract *engine = tesseract_open(wanted->languages, error);
    if (!engine)
        return NULL;
    arena trials = {0};
    trial best = {0};
    const reading *found = NULL;
    if (find_best(engine, image, wanted, &best, &trials, error)) {
        if (best.sure_bytes == 0 && !is_legible(best.found.words, best.found.public.word_count))
            best.found.public.word_count = 0;
        settle(&best.found, image, wanted->region);
        found = reading_copy(&best.found, kept);
        if (!found)
            (void)OUT_OF_MEMORY(error);
    }
    arena_free(&trials);
    tesseract_close(engine);
    return found;
}

static cache_key key_of(const caption_image *image, const recognition *wanted) {
    const int numbers[] = {image->width, image->height, wanted->tries_once};
    cache_key key = cache_key_after((cache_key){0}, numbers, sizeof numbers);
    if (wanted->languages)
        key = cache_key_after(key, wanted->languages, strlen(wanted->languages));
    if (wanted->region)
        key = cache_key_after(key, wanted->region, 4 * sizeof *wanted->region);
    return cache_key_after(key, image->pixels, (size_t)3 * image->width * image->height);
}

const reading *recognise(const caption_image *image, const recognition *wanted, arena *arena,
                         caption_error *error) {
    if (!wanted->cache)
        return read_anew(image, wanted, arena, error);
    cache_key key = key_of(image, wanted);
    const reading *found = kept_reading(wanted->cache, key, arena);
    if (found)
        return found;
    found = read_anew(image, wanted, arena, error);
    if (found)
        keep_reading(wanted->cache, key, found);
    return found;
}
