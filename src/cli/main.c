#include "cli/model_list.h"
#include "cli/pull.h"
#include "cli/run.h"
#include "cli/sidecars.h"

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

/* NULL, with a complaint, unless the model can caption. */
static caption_model *open_captioner(const arguments *a) {
    caption_error error;
    caption_model *model = caption_model_open(a->model, &error);
    caption_options *trial = model ? caption_options_new(model, &error) : NULL;
    if (!trial) {
        complain(a->model ? a->model : "the default model", "%s", error.message);
        caption_model_free(model);
        return NULL;
    }
    caption_options_free(trial);
    return model;
}

static caption_model *open_translator(const char *language) {
    caption_error error = {.message = "it is no translator"};
    SCOPED char *name = format("en-%s", language);
    caption_model *model = caption_model_open(name, &error);
    if (model && caption_model_input_side(model) == 0)
        return model;
    complain(NULL, "--language %s needs the model %s: %s", language, name, error.message);
    caption_model_free(model);
    return NULL;
}

static int caption_inputs(arguments *a, const caption_model *model,
                          const caption_model *translator) {
    inputs inputs = {0};
    int status = EXIT_BAD_USAGE;
    if (inputs_collect(&inputs, a)) {
        caption_model *maker = a->model ? NULL : resumed_model(a, &inputs, model);
        model = maker ? maker : model;
        a->record.model = caption_model_name(model);
        caption_options *options = caption_options_new(model, NULL);
        if ((options || complain(a->record.model, "cannot caption")) && steer(options, a))
            status = run((batch_setup){a, model, translator, options, NULL}, &inputs);
        caption_options_free(options);
        caption_model_free(maker);
    }
    inputs_free(&inputs);
    return status;
}

static int undo(const arguments *a) {
    inputs inputs = {0};
    int status = inputs_collect(&inputs, a) ? undo_sidecars(a, &inputs) : EXIT_BAD_USAGE;
    inputs_free(&inputs);
    return status;
}

int main(int count, char **words) {
    start_program("caption");
    arguments a;
    parse_arguments(count, words, &a);
    if (a.list_models)
        return list_models(a.format == FORMAT_JSON);
    if (a.pull)
        return pull_model(a.pull, a.pull_folder, a.quiet);
    if (a.undo)
        return undo(&a);
    caption_model *model = open_captioner(&a);
    caption_model *translator =
        model && a.record.language ? open_translator(a.record.language) : NULL;
    int status = model && (translator || !a.record.language) ? caption_inputs(&a, model, translator)
                                                             : EXIT_BAD_USAGE;
    caption_model_free(translator);
    caption_model_free(model);
    free(a.banned);
    return status;
}
