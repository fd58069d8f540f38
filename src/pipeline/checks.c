#include "pipeline/checks.h"

#include "check/prune.h"
#include "pipeline/grid_owner.h"

matcher *matcher_of(caption_context *context, caption_error *error) {
    const caption_model *model = context->model;
    if (!context->matcher)
        context->matcher = matcher_new(&model->match, model->text_tower, model->decoder->memory,
                                       &context->machine, &context->arena, error);
    return context->matcher;
}

static void aim_at(picture *picture, const attempt *seen) {
    matcher *matcher = matcher_of(seen->context, picture->error);
    if (!matcher)
        return;
    if (match_target_init(&picture->target, matcher, seen->grid->values, seen->options->cell_bias,
                          &picture->arena, picture->error))
        tags_verify(&picture->tags, matcher);
}

/* The checking model must then encode the picture for itself. */
static void aim_with_other_model(caption_context *context, picture *picture,
                                 const caption_model *model) {
    attempt seen = {.context = context_for(context, model, picture->error)};
    if (!seen.context)
        return;
    caption_options options = options_of(model);
    const float *region = picture->options->region;
    if (picture->options->cell_bias)
        caption_options_set_region(&options, region[0], region[1], region[2], region[3],
                                   picture->error);
    seen.options = &options;
    seen.grid = seen.own_grid = caption_encode(seen.context, picture->image, picture->error);
    if (!has_failed(picture))
        aim_at(picture, &seen);
    caption_grid_free(seen.own_grid);
    arena_free(&options.arena);
}

void prepare_checks(caption_context *context, picture *picture) {
    if (has_failed(picture) || picture->target.matcher)
        return;
    const attempt *quick = &picture->quick;
    if (quick->grid && quick->context->model->text_tower) {
        aim_at(picture, quick);
        return;
    }
    bool needs_none = picture->options->effort == EFFORT_LOW || picture->options->question;
    if (!picture->image || needs_none)
        return;
    const caption_model *model = checking_model_of(context->model);
    if (model)
        aim_with_other_model(context, picture, model);
}

void check_attempt(picture *picture, attempt *attempt) {
    if (has_failed(picture) || !picture->target.matcher || attempt->is_checked)
        return;
    const char *text = caption_result_sentence(attempt->result, 0)->text;
    attempt->is_checked = match_logit(&picture->target, text, &attempt->logit, picture->error);
}

static void take_if_better(picture *picture, caption_result **draft) {
    const caption_options *options = picture->options;
    attempt *language = &picture->language, rival = {.result = *draft};
    int fixed_words = MAX(options->given.word_count, options->min_words);
    if (!prune_description(*draft, &picture->target, fixed_words, picture->error))
        return;
    check_attempt(picture, &rival);
    if (!rival.is_checked || (language->result && rival.logit <= language->logit))
        return;
    *draft = language->result;
    language->result = rival.result;
    language->logit = rival.logit;
    language->is_checked = true;
}

void choose_draft(picture *picture) {
    attempt *language = &picture->language, *quick = &picture->quick;
    for (int i = 0; i < MOST_DRAFTS; i++)
        if (!has_failed(picture) && picture->drafts[i])
            take_if_better(picture, &picture->drafts[i]);
    if (has_failed(picture) || !language->is_checked)
        return;
    if (quick->is_checked &&
        quick->logit + picture->target.matcher->rules->quick_bonus >= language->logit) {
        language->context = NULL;
        return;
    }
    /* A listener could not hear the drafts, since any word of them might have been dropped. */
    const caption_options *options = picture->options;
    const char *text = caption_result_sentence(language->result, 0)->text;
    if (options->listener && !options->listener(text, options->listener_data))
        error_set(picture->error, CAPTION_STOPPED, "the listener stopped it");
}
