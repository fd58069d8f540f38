/* cc client.c $(pkg-config --cflags --libs caption) -o client && ./client photo.jpg */
#include <caption.h>
#include <stdio.h>

int main(int count, char **words) {
    caption_error error = {CAPTION_BAD_OPTION, "usage: client PHOTO"};
    caption_model *model = count == 2 ? caption_model_open(NULL, &error) : NULL;
    caption_context *context = model ? caption_context_new(model, 0, &error) : NULL;
    int side = context ? caption_model_input_side(model) : 0;
    caption_image *image = context ? caption_image_open(words[1], side, &error) : NULL;
    caption_result *result = image ? caption_describe(context, image, NULL, &error) : NULL;
    int failed = result == NULL;
    fprintf(failed ? stderr : stdout, "%s\n",
            failed ? error.message : caption_result_sentence(result, 0)->text);
    caption_result_free(result);
    caption_image_free(image);
    caption_context_free(context);
    caption_model_free(model);
    return failed;
}
