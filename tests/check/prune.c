/* prune MODEL PHOTO WORD... prints what pruning leaves of a text. A word after "?" is unsure. */
#include "check/prune.h"
#include "pipeline/checks.h"
#include "platform/process.h"
#include "typed.h"

int main(int argc, char **argv) {
    prepare_process(&argc, &argv);
    CHECK(argc > 3);
    caption_error error = {0};
    caption_model *model = caption_model_open(argv[1], &error);
    caption_image *image = caption_image_open(argv[2], 0, &error);
    CHECK(model && image);
    caption_context *context = caption_context_new(model, 1, &error);
    caption_options options = options_of(model);
    picture picture = {.image = image, .options = &options, .error = &error};
    prepare_checks(context, &picture);
    caption_result *result = typed_result(argv + 3, argc - 3);
    CHECK(picture.target.matcher && prune_description(result, &picture.target, 0, &error));
    puts(caption_result_sentence(result, 0)->text);
    caption_result_free(result);
    picture_free(&picture);
    caption_context_free(context);
    caption_image_free(image);
    caption_model_free(model);
    return 0;
}
