/* check_api MODEL PHOTO: the parts of the public interface that the command does not reach. */
#include "../check.h"
#include "caption.h"

#include <string.h>

enum { PHOTOS = 11 }; /* more than are decoded at once */

static void check_same(const caption_result *one, const caption_result *other) {
    const caption_sentence *a = caption_result_sentence(one, 0),
                           *b = caption_result_sentence(other, 0);
    CHECK(strcmp(a->text, b->text) == 0 && a->confidence == b->confidence);
    for (int i = 0; i < a->word_count; i++)
        for (int cell = 0; cell < a->rows * a->columns; cell++)
            CHECK(caption_sentence_word(a, i)->attention[cell] ==
                  caption_sentence_word(b, i)->attention[cell]);
    CHECK(!caption_sentence_word(a, a->word_count) &&
          !caption_result_sentence(one, CAPTION_MAX_BEAM));
}

static void check_batches(caption_context *context, caption_options *options,
                          const caption_image *photo) {
    caption_grid *grids[PHOTOS];
    caption_result *results[PHOTOS];
    for (int i = 0; i < PHOTOS; i++) {
        caption_image *blurred = caption_image_resize(photo, 1 + i, 2 + i, NULL);
        CHECK((grids[i] = caption_encode(context, blurred, NULL)));
        caption_image_free(blurred);
    }
    for (int beam = 1; beam <= CAPTION_MAX_BEAM; beam = beam * 2 + 1) {
        CHECK(caption_options_set_beam(options, beam, NULL) == CAPTION_OK);
        CHECK(caption_decode_batch(context, (const caption_grid **)grids, PHOTOS, options, results,
                                   NULL) == CAPTION_OK);
        for (int i = 0; i < PHOTOS; i++) {
            caption_result *alone = caption_decode(context, grids[i], options, NULL);
            check_same(alone, results[i]);
            caption_result_free(alone);
            caption_result_free(results[i]);
        }
    }
    for (int i = 0; i < PHOTOS; i++)
        caption_grid_free(grids[i]);
}

static void check_refusals(const char *model_path, caption_context *context,
                           const caption_image *photo) {
    caption_error error;
    caption_model *other = caption_model_open(model_path, NULL);
    caption_options *foreign = caption_options_new(other, NULL);
    CHECK(!caption_describe(context, photo, foreign, &error) && error.status == CAPTION_BAD_OPTION);
    CHECK(caption_options_set_beam(foreign, 0, NULL) == CAPTION_BAD_OPTION);
    CHECK(!caption_context_new(other, -1, &error) && error.status == CAPTION_BAD_OPTION);
    caption_grid *small = caption_grid_new((float[]){1, 2}, 1, 1, 2, NULL);
    CHECK(!caption_decode(context, small, NULL, &error) && error.status == CAPTION_BAD_INPUT);
    CHECK(!caption_image_resize(photo, 0, 5, NULL) && !caption_image_decode("", 0, 0, NULL));
    caption_grid_free(small);
    caption_options_free(foreign);
    caption_model_free(other);
}

int main(int count, char **words) {
    CHECK(count == 3);
    caption_model *model = caption_model_open(words[1], NULL);
    caption_image *photo = caption_image_open(words[2], 0, NULL);
    CHECK(model && photo);
    caption_context *context = caption_context_new(model, 2, NULL);
    caption_options *options = caption_options_new(model, NULL);
    check_batches(context, options, photo);
    check_refusals(words[1], context, photo);
    caption_options_free(options);
    caption_context_free(context);
    caption_image_free(photo);
    caption_model_free(model);
    return 0;
}
