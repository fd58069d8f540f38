/* check_recognise PICTURE OTHER: reading heeds a pacer, and a cache spares it a second time. */
#include "../check.h"
#include "check/recognise.h"

#include <string.h>

static int calls, most_calls;

static int pace(void *data) {
    (void)data;
    return ++calls <= most_calls;
}

static const reading *read_paced(const caption_image *image, const recognition *wanted, int most,
                                 arena *arena) {
    caption_error error = {0};
    calls = 0;
    most_calls = most;
    const reading *found = recognise(image, wanted, arena, &error);
    CHECK(found ? error.status == CAPTION_OK : error.status == CAPTION_STOPPED);
    return found;
}

static void check_same(const reading *one, const reading *other) {
    CHECK(strcmp(one->public.text, other->public.text) == 0);
    CHECK(one->public.turn == other->public.turn && one->public.width == other->public.width);
    for (int i = 0; i < one->public.word_count; i++) {
        const caption_printed_word *a = &one->words[i], *b = &other->words[i];
        CHECK(a->x == b->x && a->y == b->y && a->line == b->line && a->confidence == b->confidence);
    }
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    caption_image *image = caption_image_open(argv[1], 0, NULL);
    caption_image *other = caption_image_open(argv[2], 0, NULL);
    recognition wanted = {.pool = pool_new(1), .cache = caption_cache_new(1 << 20, NULL)};
    CHECK(image && other && wanted.pool && wanted.cache);
    pool_set_pacer(wanted.pool, pace, NULL);
    arena arena = {0};
    CHECK(!read_paced(image, &wanted, 2, &arena) && calls == 3);
    const reading *first = read_paced(image, &wanted, 1000, &arena);
    CHECK(first && first->public.word_count > 0 && calls > 3);
    const reading *second = read_paced(image, &wanted, 0, &arena);
    CHECK(second);
    check_same(first, second);

    CHECK(!read_paced(other, &wanted, 0, &arena));
    recognition changed[] = {wanted, wanted, wanted};
    changed[0].languages = "eng+rus";
    changed[1].region = (const float[]){0, 0, 1, 0.5f};
    changed[2].tries_once = true;
    for (int i = 0; i < COUNT_OF(changed); i++)
        CHECK(!read_paced(image, &changed[i], 0, &arena));
    arena_free(&arena);
    caption_cache_free(wanted.cache);
    pool_free(wanted.pool);
    caption_image_free(image);
    caption_image_free(other);
    return 0;
}
