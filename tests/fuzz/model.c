/* The size and checksums are put right first, or no change would get past them. */
#include "encoder/text_tower.h"
#include "fuzz.h"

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

static void use_text_tower(const char *path) {
    model_file file = {0};
    text_tower *tower = text_tower_new(&file);
    machine machine = {kernels_supported(0), NULL};
    arena arena = {0};
    text_embedder *embedder = NULL;
    if (model_file_open(&file, path, NULL) && has_text_tower(&file))
        embedder = text_embedder_new(tower, &machine, &arena, NULL);
    if (embedder)
        text_embed(embedder, "The <b>dog</b> runs to a caf\xc3\xa9 \xe7\x8a\xac", NULL);
    arena_free(&arena);
    text_tower_free(tower);
    model_file_close(&file);
}

static void mend_checksums(model_preamble *file, size_t size) {
    uint8_t *bytes = (uint8_t *)file;
    size_t front = file->file_size, pages = (size - front) / APPENDIX_PAGE;
    if (file->version != APPENDIX_VERSION || front > size ||
        front < sizeof *file + pages * sizeof(uint64_t)) {
        front = file->file_size = size;
        pages = 0;
    }
    for (size_t page = 0; page < pages; page++) {
        uint64_t checksum = XXH3_64bits(bytes + front + page * APPENDIX_PAGE, APPENDIX_PAGE);
        memcpy(bytes + front - (pages - page) * sizeof checksum, &checksum, sizeof checksum);
    }
    file->checksum = XXH3_64bits(file + 1, front - sizeof *file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    model_preamble *copy = memcpy(malloc(size + 1), bytes, size);
    if (size >= sizeof *copy)
        mend_checksums(copy, size);
    const char *path = as_file(copy, size);
    use_text_tower(path);
    caption_error error = {0};
    caption_model *model = caption_model_open(path, &error);
    free(copy);
    CHECK(model || error.message[0]);
    if (model && caption_model_input_side(model) <= LARGEST_SIDE_TO_RUN)
        use(model);
    caption_model_free(model);
    return 0;
}
