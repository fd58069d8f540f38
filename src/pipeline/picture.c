#include "pipeline/picture.h"

#include "pipeline/grid_owner.h"

/* The quick model is the surer of the two about what kind of picture it is. */
const char *kind_name(const picture *picture) {
    return *picture->quick.kind.name ? picture->quick.kind.name : picture->language.kind.name;
}

void picture_assign(picture *picture, caption_context *context, const caption_model *model) {
    attempt *attempt = model->chat ? &picture->language : &picture->quick;
    attempt->context = context_for(context, model, picture->error);
    attempt->options = picture->options;
    if (!attempt->context || model == context->model)
        return;
    /* Options hold tokens and cells, which differ from one model to the next. */
    attempt->own_options = caption_options_new(model, picture->error);
    attempt->options = attempt->own_options;
    if (attempt->own_options)
        options_copy(attempt->own_options, picture->options, picture->error);
}

static void start_from_grid(picture *picture, caption_context *context, const caption_grid *grid) {
    const caption_model *owner = model_for_grid(context->model, grid, picture->error);
    if (!owner)
        return;
    picture_assign(picture, context, owner);
    if (owner->chat) {
        picture->language.grid = grid;
        picture->views.grid = grid;
        return;
    }
    picture->quick.grid = grid;
    if (!has_failed(picture) && options_need_prose(picture->options))
        error_set(
            picture->error, CAPTION_BAD_OPTION,
            "%.60s made this grid, and writes only short captions; smolvlm-256m needs the photo",
            owner->name);
}

static void start_without_picture(picture *picture, caption_context *context) {
    const caption_model *model = context->model;
    if (!model->chat)
        model = language_model_of(model, picture->error);
    if (model)
        picture_assign(picture, context, model);
}

void picture_start(picture *picture, caption_context *context, caption_job *job,
                   const caption_options *options) {
    const caption_model *model = context->model;
    job->result = NULL;
    job->error = (caption_error){0};
    picture->image = job->image || job->grid ? job->image : options->talk.last_image;
    picture->options = options;
    picture->error = &job->error;
    if (options->language != &model->language) {
        error_set(picture->error, CAPTION_BAD_OPTION, "the options were made for another model");
        return;
    }
    if (!model_can_caption(model, picture->error))
        return;
    if (picture->image && !job->grid)
        picture_assign(picture, context, model);
    else if (job->grid && !job->image)
        start_from_grid(picture, context, job->grid);
    else if (!job->grid && options->question)
        start_without_picture(picture, context);
    else
        error_set(picture->error, CAPTION_BAD_INPUT, "a job needs either an image or a grid");
}

static void attempt_free(attempt *attempt) {
    caption_result_free(attempt->result);
    caption_options_free(attempt->own_options);
    caption_grid_free(attempt->own_grid);
}

void picture_free(picture *picture) {
    attempt_free(&picture->quick);
    attempt_free(&picture->language);
    for (int i = 0; i < MOST_DRAFTS; i++)
        caption_result_free(picture->drafts[i]);
    caption_image_free(picture->own_image);
    arena_free(&picture->arena);
}
