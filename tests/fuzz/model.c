/* The size and checksum are put right first, or no change would get past them. */
#include "fuzz.h"
#include "model/file.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LARGEST_SIDE_TO_RUN = 64 };

static void use(const caption_model *model) {
    caption_context *context = caption_context_new(model, 1, NULL);
    caption_image *image = caption_image_from_rgb((const uint8_t *)"abcdef", 2, 1, NULL);
    if (context) {
        caption_result_free(caption_describe(context, image, NULL, NULL));
        caption_result_free(caption_translate(context, "A man's t-shirts", 2, NULL));
    }
    caption_image_free(image);
    caption_context_free(context);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    model_preamble *copy = memcpy(malloc(size + 1), bytes, size);
    if (size >= sizeof *copy) {
        copy->file_size = size;
        copy->checksum = XXH3_64bits(copy + 1, size - sizeof *copy);
    }
    caption_error error = {0};
    caption_model *model = caption_model_open(as_file(copy, size), &error);
    free(copy);
    CHECK(model || error.message[0]);
    if (model && caption_model_input_side(model) <= LARGEST_SIDE_TO_RUN)
        use(model);
    caption_model_free(model);
    return 0;
}
