/* quote PICTURE KIND [CONTEXT] prints what becomes of each line of stdin, as a description of it.
 */
#include "check/recognise.h"
#include "pipeline/quoting.h"
#include "platform/process.h"
#include "typed.h"

static void print_checked(picture *picture, char *line) {
    char *words[CAPTION_MAX_WORDS];
    int count = 0;
    for (char *word = strtok(line, " \n"); word; word = strtok(NULL, " \n")) {
        CHECK(count < CAPTION_MAX_WORDS);
        words[count++] = word;
    }
    caption_result *result = typed_result(words, count);
    quoted_words first;
    drop_invented_quotations(picture, result, &first);
    quote_picture(picture, result, first);
    CHECK(!has_failed(picture));
    puts(caption_result_sentence(result, 0)->text);
    caption_result_free(result);
}

int main(int argc, char **argv) {
    prepare_process(&argc, &argv);
    CHECK(argc == 3 || argc == 4);
    caption_error error = {0};
    caption_image *image = caption_image_open(argv[1], 0, &error);
    CHECK(image);
    caption_options options = {.talk.context = argv[3]};
    picture picture = {.image = image, .options = &options, .error = &error};
    snprintf(picture.quick.kind.name, sizeof picture.quick.kind.name, "%s", argv[2]);
    picture.print.reading = recognise(image, &(recognition){0}, &picture.arena, &error);
    CHECK(picture.print.reading);
    for (char line[4096]; fgets(line, sizeof line, stdin);)
        print_checked(&picture, line);
    picture_free(&picture);
    caption_image_free(image);
    return 0;
}
