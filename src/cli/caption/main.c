/* From here a photo goes through run.c, which shares out the work, to batch.c, which captions it.
 */
#include "catalogue/video.h"
#include "cli/caption/audit.h"
#include "cli/caption/model_list.h"
#include "cli/caption/pull.h"
#include "cli/caption/run.h"
#include "cli/caption/sidecars.h"
#include "cli/caption/steering.h"
#include "cli/caption/streaming.h"
#include "platform/process.h"

static const char *model_subject(const arguments *a) {
    return a->model ? a->model : "the default model";
}

static caption_model *open_translator(const char *language) {
    caption_error error = {.message = "it is no translator"};
    SCOPED char *name = format("en-%s", language);
    caption_model *model = caption_model_open(name, &error);
    if (model && caption_model_can(model, CAPTION_CAN_TRANSLATE))
        return model;
    complain(NULL, "--language %s needs the model %s: %s", language, name, error.message);
    caption_model_free(model);
    return NULL;
}

static bool prepare_finding(batch_setup *setup) {
    const arguments *a = setup->arguments;
    caption_error error;
    if (a->videos && !can_read_videos(&error))
        return complain(NULL, "%s", error.message);
    if (!a->fills_index || a->dry_run)
        return true;
    caption_index_setup wanted = {.file = a->index_file};
    if (settings_changes(&a->settings, "read")) {
        const char *languages = settings_text(&a->settings, "read-languages");
        wanted.read = languages ? languages : "eng";
    }
    setup->index = caption_index_open(setup->model, &wanted, &error);
    return setup->index || complain(NULL, "%s", error.message);
}

static int caption_with(const arguments *a, inputs *inputs, const caption_model *model,
                        const caption_model *translator) {
    caption_error error;
    caption_options *options = caption_options_new(model, &error);
    if (!options) {
        complain(model_subject(a), "%s", error.message);
        return EXIT_BAD_USAGE;
    }
    int status = EXIT_BAD_USAGE;
    stream_if_watched(options, a, inputs);
    batch_setup setup = {a, model, translator, .options = options};
    if (steer(options, model, a) && prepare_finding(&setup))
        status = run(setup, inputs);
    caption_index_free(setup.index);
    caption_options_free(options);
    return status;
}

static int caption_inputs(const arguments *a, inputs *inputs) {
    caption_error error;
    caption_model *model = caption_model_open(a->model, &error);
    if (!model) {
        complain(model_subject(a), "%s", error.message);
        return EXIT_BAD_USAGE;
    }
    if (a->check) {
        int status = audit(a, inputs, model);
        caption_model_free(model);
        return status;
    }
    if (!a->model)
        model = resumed_model(a, inputs, model);
    caption_model *translator = NULL;
    if (a->record.language)
        translator = open_translator(a->record.language);
    int status = EXIT_BAD_USAGE;
    if (translator || !a->record.language)
        status = caption_with(a, inputs, model, translator);
    caption_model_free(translator);
    caption_model_free(model);
    return status;
}

static int obey(const arguments *a) {
    if (a->list_models)
        return list_models(a->format == FORMAT_JSON);
    if (a->pull)
        return pull_model(a->pull, a->pull_folder, a->quiet);
    inputs inputs;
    int status = EXIT_BAD_USAGE;
    if (inputs_collect(&inputs, a))
        status = a->undo ? undo_sidecars(a, &inputs) : caption_inputs(a, &inputs);
    inputs_free(&inputs);
    return status;
}

int main(int argc, char **argv) {
    start_program("caption", _Exit, &argc, &argv);
    arguments a;
    int status = parse_arguments(argc, argv, &a);
    if (status == KEEP_GOING)
        status = obey(&a);
    arguments_free(&a);
    yield_to_interruption();
    return status;
}
