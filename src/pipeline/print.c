#include "pipeline/print.h"

#include "check/recognise.h"

void read_print(picture *picture) {
    const caption_options *options = picture->options;
    if (has_failed(picture) || picture->reading || !options->reads)
        return;
    if (!picture->image) {
        error_set(picture->error, CAPTION_BAD_OPTION, "reading needs the photo, and not a grid");
        return;
    }
    recognition wanted = {options->read_languages,
                          .region = options->cell_bias ? options->region : NULL};
    picture->reading = recognise(picture->image, &wanted, &picture->arena, picture->error);
}
