#include "cli/caption/steering.h"

static bool set_options(caption_options *options, const arguments *a, caption_error *error) {
    const float *edges = a->region_edges;
    if (caption_options_set_beam(options, a->beam, error))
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

bool steer(caption_options *options, const arguments *a) {
    caption_error error;
    if (!set_options(options, a, &error))
        return complain(NULL, "%s", error.message);
    const char *word;
    for (int i = 0; (word = caption_options_unknown_word(options, i)); i++)
        complain(NULL, "\"%s\" is outside the model's vocabulary, and counts as an unknown word",
                 word);
    return true;
}
