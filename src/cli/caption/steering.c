#include "cli/caption/steering.h"

bool steer(caption_options *options, const caption_model *model, const arguments *a) {
    caption_error error;
    if (a->tags && !caption_model_can(model, CAPTION_CAN_TAG))
        return complain(
            NULL, "a language model has no tags; -m auto has, and so has siglip2-transformer");
    if (!settings_apply(&a->settings, options, &error))
        return complain(NULL, "%s", error.message);
    caption_options_keep_grid(options, a->saved_features != NULL);
    if (asks_for_language_model(a))
        return true; /* a language model, which can spell anything, writes all of these */
    for (int i = 0; caption_options_unknown_word(options, i); i++)
        complain(NULL, "\"%s\" is outside the model's vocabulary, and counts as an unknown word",
                 caption_options_unknown_word(options, i));
    return true;
}
