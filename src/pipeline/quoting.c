#include "pipeline/quoting.h"

#include "generate/generate.h"

static headline headline_of(const picture *picture) {
    return picture->print.reading ? find_headline(picture->print.reading) : (headline){0};
}

static bool seems_lettered(const picture *picture) {
    return is_lettered(kind_name(picture)) || picture->quick.kind.has_text;
}

bool shows_no_text(const picture *picture) {
    return picture->quick.is_checked && !seems_lettered(picture);
}

bool is_told_by_title(const picture *picture) {
    const caption_options *options = picture->options;
    return is_print(kind_name(picture)) && is_free_description(options) && !options->min_words &&
           !options->talk.context && options->style == CAPTION_STYLE_SHORT &&
           headline_of(picture).is_title;
}

void drop_invented_quotations(picture *picture, caption_result *draft, quoted_words *first) {
    const caption_options *options = picture->options;
    evidence evidence = {
        .print = picture->print.reading,
        .is_print = is_print(kind_name(picture)),
        .is_lettered = seems_lettered(picture),
        .told = options->talk.context,
        .fixed_words = options_fixed_words(options),
        .may_add_words = is_free_description(options),
    };
    if (!check_quotations(draft, &evidence, first))
        (void)OUT_OF_MEMORY(picture->error);
}

bool quote_picture(picture *picture, caption_result *draft, quoted_words first) {
    if (has_failed(picture))
        return false;
    bool has_room = true;
    headline headline = headline_of(picture);
    bool wants_other =
        first.count == 0 || (is_print(kind_name(picture)) && !holds_most_of(draft, first));
    if (wants_other && headline.count > 0 && !shows_no_text(picture))
        has_room = quote_headline(draft, picture->print.reading, headline, &first);
    bool is_missing = has_room && first.count > 0 && !holds_most_of(draft, first);
    if (is_missing && !is_free_description(picture->options))
        return false;
    if (is_missing)
        has_room =
            add_quotation(draft, is_told_by_title(picture) ? "titled" : "with the text", first);
    if (!has_room)
        return OUT_OF_MEMORY(picture->error);
    return first.count > 0;
}
