/* cc client.c $(pkg-config --cflags --libs caption) -o client && ./client photo.jpg */
#include <caption.h>
#include <stdio.h>

static int fail(const caption_error *error) {
    fprintf(stderr, "%s\n", error->message);
    return 1;
}

static int print_caption(const caption_model *model, const caption_image *image) {
    caption_error error;
    caption_context *context = caption_context_new(model, 0, &error); /* on every core */
    if (!context)
        return fail(&error);
    caption_result *result = caption_describe(context, image, NULL, &error);
    caption_context_free(context);
    if (!result)
        return fail(&error);
    puts(caption_result_sentence(result, 0)->text);
    caption_result_free(result);
    return 0;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: client PHOTO\n", stderr);
        return 1;
    }
    caption_error error;
    caption_model *model = caption_model_open(NULL, &error); /* the best that is installed */
    if (!model)
        return fail(&error);
    caption_image *image = caption_image_open(argv[1], caption_model_input_side(model), &error);
    if (!image) {
        caption_model_free(model);
        return fail(&error);
    }
    int status = print_caption(model, image);
    caption_image_free(image);
    caption_model_free(model);
    return status;
}
