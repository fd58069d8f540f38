/* prune MODEL PHOTO WORD... prints what pruning leaves of a text. A word after "?" is unsure. */
#include "check/prune.h"
#include "../check.h"
#include "pipeline/checks.h"
#include "text/words.h"

#include <string.h>

static const char FUNCTION_WORDS[] = " a an the is are and with in on of it there ";

static caption_word word_of(const char *given, arena *arena) {
    static const float MAP[] = {1};
    const char *spelling = given + (*given == '?');
    char *text = arena_alloc(arena, strlen(spelling) + 1, 2);
    CHECK(text && next_word(spelling, text));
    return (caption_word){text, *given == '?' ? 0.01f : 0.9f, .attention = MAP,
                          .spelling = spelling,
                          .is_keyword = !is_listed_word(text, (int)strlen(text), FUNCTION_WORDS)};
}

static caption_result *result_of(char **given, int count) {
    caption_result *result = result_new();
    CHECK(result);
    caption_word *words = arena_alloc(result_arena(result), count, sizeof *words);
    CHECK(words);
    char text[4096] = "";
    for (int i = 0; i < count; i++) {
        words[i] = word_of(given[i], result_arena(result));
        size_t length = strlen(text);
        snprintf(text + length, sizeof text - length, "%s%s", i ? " " : "", words[i].spelling);
    }
    CHECK(result_add_words(result, text, words, count, (grid_shape){1, 1, 0}));
    return result;
}

int main(int argc, char **argv) {
    CHECK(argc > 3);
    caption_error error = {0};
    caption_model *model = caption_model_open(argv[1], &error);
    caption_image *image = caption_image_open(argv[2], 0, &error);
    CHECK(model && image);
    caption_context *context = caption_context_new(model, 1, &error);
    caption_options options = options_of(model);
    picture picture = {.image = image, .options = &options, .error = &error};
    prepare_checks(context, &picture);
    caption_result *result = result_of(argv + 3, argc - 3);
    CHECK(picture.target.matcher && prune_description(result, &picture.target, 0, &error));
    puts(caption_result_sentence(result, 0)->text);
    caption_result_free(result);
    picture_free(&picture);
    caption_context_free(context);
    caption_image_free(image);
    caption_model_free(model);
    return 0;
}
