#include "pipeline/print.h"

#include "base/strings.h"
#include "check/excerpt.h"
#include "check/print_maps.h"
#include "check/recognise.h"
#include "image/image.h"
#include "pipeline/encode.h"

#include <stdio.h>
#include <string.h>

enum { STRIP_RATIO = 3, FEWEST_SURE_BYTES = 4, PAGE_SIDE = 1500 };

/* The models see a long screenshot squashed into a square, and cannot tell what it is. */
static bool is_strip(const caption_image *image) {
    return MAX(image->width, image->height) >= STRIP_RATIO * MIN(image->width, image->height);
}

bool may_have_print(const picture *picture) {
    return *kind_name(picture) || picture->quick.kind.has_text ||
           (picture->image && is_strip(picture->image));
}

static bool is_wanted_by_language_model(const picture *picture) {
    const caption_options *options = picture->options;
    if (!picture->image || !picture->language.grid || picture->language.kind.is_blank ||
        picture->language.context->model->chat->plain_tokens || options->effort == EFFORT_LOW)
        return false;
    return options->question || may_have_print(picture);
}

static bool has_small_print(const picture *picture) {
    return is_print(kind_name(picture)) || is_strip(picture->image);
}

static void warn_of_unread_print(picture *picture, const caption_error *cause) {
    if (!has_small_print(picture))
        return;
    size_t size = sizeof cause->message + 100;
    char *warning = arena_alloc(&picture->arena, size, 1);
    if (warning)
        snprintf(warning, size, "the print was not read, and may be too small without --tiles: %s",
                 cause->message);
    picture->print.warning = warning;
}

static void show_upright(picture *picture, int turn) {
    attempt *language = &picture->language;
    const caption_image *image = picture->image;
    if (language->options->cell_bias || language->grid->shape.rows != language->grid->shape.columns)
        return;
    caption_image *upright = image_crop(image, 0, 0, image->width, image->height, picture->error);
    if (upright)
        upright = image_turn(upright, turn, picture->error);
    if (!upright)
        return;
    show_to_language_model(picture, upright);
    picture->print.shown_turn = turn;
    caption_image_free(upright);
}

/* A scan was decoded only as large as the models need, which is too small for its print. */
static const reading *recognise_in_detail(picture *picture, const recognition *wanted,
                                          caption_error *error) {
    const caption_image *image = picture->image;
    if (picture->options->reads || !has_small_print(picture) || !image_can_grow(image, PAGE_SIDE))
        return recognise(image, wanted, &picture->arena, error);
    caption_image *larger = caption_image_decode(image->file, image->file_size, PAGE_SIDE, error);
    const reading *found = larger ? recognise(larger, wanted, &picture->arena, error) : NULL;
    caption_image_free(larger);
    return found;
}

void read_print(picture *picture) {
    const caption_options *options = picture->options;
    if (has_failed(picture) || picture->print.reading)
        return;
    if (options->reads && !picture->image) {
        error_set(picture->error, CAPTION_BAD_OPTION, "reading needs the photo, and not a grid");
        return;
    }
    if (!options->reads && !is_wanted_by_language_model(picture))
        return;
    const caption_context *context =
        picture->language.context ? picture->language.context : picture->quick.context;
    recognition wanted = {options->read_languages, options->cell_bias ? options->region : NULL,
                          .tries_once = !options->reads && !may_have_print(picture),
                          .pool = context->machine.pool,
                          .cache = context->cache ? context->cache : context->repeats};
    caption_error failure = {0};
    const reading *found = recognise_in_detail(picture, &wanted, &failure);
    picture->print.reading = found;
    if (found && found->public.turn && picture->language.grid)
        show_upright(picture, found->public.turn);
    if (failure.status == CAPTION_MISSING_LIBRARY && !options->reads)
        warn_of_unread_print(picture, &failure);
    else if (!found)
        *picture->error = failure;
}

bool has_printed_words(const picture *picture) {
    const reading *print = picture->print.reading;
    for (int i = 0; print && i < print->public.word_count; i++)
        if (is_surely_read(&print->words[i]) && strlen(print->words[i].text) >= FEWEST_SURE_BYTES)
            return true;
    return false;
}

const char *print_to_show(picture *picture) {
    const char *question = picture->options->question;
    if (!question || !has_printed_words(picture))
        return NULL;
    return excerpt_of(picture->print.reading, question, &picture->arena);
}

const char *note_on_print(picture *picture, const char *shown) {
    static const char BEFORE[] = "The text in the image is:\n", AFTER[] = "\n\n";
    char *note = arena_alloc(&picture->arena, sizeof BEFORE + strlen(shown) + sizeof AFTER, 1);
    if (!note)
        return "";
    put_text(put_text(put_text(note, BEFORE), shown), AFTER);
    return note;
}

void place_maps(picture *picture, caption_result *result) {
    bool has_room = turn_maps_back(result, picture->print.shown_turn);
    /* In a poster of a cat, "cat" may mean the animal and not the word. */
    if (has_room && has_printed_words(picture) &&
        (is_print(kind_name(picture)) || picture->options->question))
        has_room = map_printed_words(result, picture->print.reading);
    if (!has_room)
        (void)OUT_OF_MEMORY(picture->error);
}
