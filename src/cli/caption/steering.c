#include "cli/caption/steering.h"

static bool set_options(caption_options *options, const arguments *a, caption_error *error) {
    const float *edges = a->region_edges;
    if (a->beam_is_chosen && caption_options_set_beam(options, a->beam, error))
        return false;
    if (caption_options_set_style(options, a->style, error))
        return false;
    if (a->question && caption_options_set_question(options, a->question, error))
        return false;
    if (a->tiles && caption_options_set_tiles(options, a->tiles, error))
        return false;
    if (caption_options_set_length(options, a->min_words, a->max_words, error))
        return false;
    if (a->prompt && caption_options_set_prompt(options, a->prompt, error))
        return false;
    if (a->explain && caption_options_set_explain(options, a->explain, error))
        return false;
    if (a->banned && caption_options_ban(options, a->banned, error))
        return false;
    if (a->region &&
        caption_options_set_region(options, edges[0], edges[1], edges[2], edges[3], error))
        return false;
    return true;
}

bool steer(caption_options *options, const caption_model *model, const arguments *a) {
    caption_error error;
    if (a->tags && caption_model_is_language_model(model))
        return complain(NULL,
                        "a language model has no tags; -m auto has, and so has siglip-transformer");
    if (!set_options(options, a, &error))
        return complain(NULL, "%s", error.message);
    if (a->question || a->style == CAPTION_STYLE_LONG || a->tiles > 1)
        return true; /* a language model, which can spell anything, writes all of these */
    const char *word;
    for (int i = 0; (word = caption_options_unknown_word(options, i)); i++)
        complain(NULL, "\"%s\" is outside the model's vocabulary, and counts as an unknown word",
                 word);
    return true;
}
