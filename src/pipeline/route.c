#include "pipeline/route.h"

bool may_hand_on(const picture *picture) {
    const caption_options *options = picture->options;
    if (!options->may_hand_on || !picture->quick.grid)
        return false;
    if (picture->language.context) /* it was, before caption_encode_for stopped */
        return true;
    if (!picture->image)
        return false;
    if (options_need_prose(options))
        return true;
    return options->effort != EFFORT_LOW && !options_choose_beam(options) &&
           !picture->quick.grid->origin.is_blank;
}

caption_options options_to_judge_by(const caption_options *options) {
    caption_options plain = default_options(options->language, options->grid);
    plain.cell_bias = options->cell_bias;
    plain.banned = options->banned;
    plain.banned_words = options->banned_words;
    return plain;
}

bool judging_gives_the_caption(const caption_options *options) {
    return !options_need_prose(options) && !options->given.word_count && !options->min_words &&
           !options->max_words;
}

bool needs_language_model(const picture *picture) {
    const picture_kind *kind = &picture->quick.kind;
    if (options_need_prose(picture->options) || picture->options->effort == EFFORT_HIGH)
        return true;
    if (kind->has_text || is_lettered(kind->name))
        return true;
    if (!picture->quick.is_checked)
        return kind->is_unfamiliar || kind->name[0] != '\0';
    const match_rules *rules = picture->target.matcher->rules;
    return verdict_on(rules, picture->quick.logit).match < rules->poor;
}
