#include "cli/run.h"

#include <signal.h>

static void *allocate_or_stop(size_t size) {
    return must(malloc(size));
}

static bool steer(caption_options *options, const arguments *a) {
    caption_error error;
    const float *edges = a->region_edges;
    if (caption_options_set_beam(options, a->beam, &error) ||
        caption_options_set_length(options, a->min_words, a->max_words, &error) ||
        (a->prompt && caption_options_set_prompt(options, a->prompt, &error)) ||
        (a->explain && caption_options_set_explain(options, a->explain, &error)) ||
        (a->banned && caption_options_ban(options, a->banned, &error)) ||
        (a->region &&
         caption_options_set_region(options, edges[0], edges[1], edges[2], edges[3], &error)))
        return complain(NULL, "%s", error.message);
    const char *word;
    for (int i = 0; (word = caption_options_unknown_word(options, i)); i++)
        complain(NULL, "\"%s\" is outside the model's vocabulary, and counts as an unknown word",
                 word);
    return true;
}

int main(int count, char **words) {
    setvbuf(stderr, NULL, _IOLBF, 0);
    signal(SIGXFSZ, SIG_IGN);               /* a write past the size limit fails like any other */
    setenv("OPENBLAS_NUM_THREADS", "1", 1); /* or loading it starts threads that only spin */
    cJSON_InitHooks(&(cJSON_Hooks){allocate_or_stop, free});
    arguments arguments;
    parse_arguments(count, words, &arguments);

    caption_error error;
    caption_model *model = caption_model_open(arguments.model, &error);
    caption_options *options = model ? caption_options_new(model, &error) : NULL;
    int status = EXIT_BAD_USAGE;
    if (!options) {
        complain(arguments.model ? arguments.model : "the default model", "%s", error.message);
    } else if (steer(options, &arguments)) {
        arguments.record.model = caption_model_name(model);
        status = run(&arguments, model, options);
    }
    caption_options_free(options);
    caption_model_free(model);
    free(arguments.banned);
    return status;
}
