#include "pipeline/checks.h"

#include "check/prune.h"
#include "pipeline/grid_owner.h"
#include "pipeline/print.h"
#include "pipeline/quoting.h"

enum { FEWEST_USEFUL_WORDS = 4 };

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

static bool is_description(const picture *picture) {
    return !picture->options->question && !picture->options->given.is_whole_sentence;
}

static bool is_pruned(const picture *picture) {
    const caption_options *options = picture->options;
    return picture->target.matcher &&
           (options->may_hand_on || options->style == CAPTION_STYLE_LONG);
}

bool is_drafted(const picture *picture) {
    const caption_options *options = picture->options;
    if (!is_description(picture) || picture->language.context->model->chat->plain_tokens)
        return false;
    return is_pruned(picture) || may_have_print(picture) || has_printed_words(picture) ||
           (options->may_hand_on && options->style == CAPTION_STYLE_SHORT);
}

typedef enum { A_STUB, A_DESCRIPTION, A_TRUE_QUOTATION } worth;

/* A text that quotes the picture says what no other can, unless it is wrong about the rest. */
static worth worth_of(const picture *picture, const attempt *draft) {
    if (caption_result_sentence(draft->result, 0)->word_count < FEWEST_USEFUL_WORDS)
        return A_STUB;
    if (draft->is_checked && verdict_on(picture->target.matcher->rules, draft->logit).doubt)
        return A_DESCRIPTION;
    return draft->quotes ? A_TRUE_QUOTATION : A_DESCRIPTION;
}

static bool is_better(const picture *picture, const attempt *rival, const attempt *holder) {
    if (worth_of(picture, rival) != worth_of(picture, holder))
        return worth_of(picture, rival) > worth_of(picture, holder);
    return rival->logit > holder->logit;
}

static void take_if_better(picture *picture, caption_result **draft) {
    attempt *language = &picture->language, rival = {.result = *draft};
    quoted_words quoted;
    drop_invented_quotations(picture, *draft, &quoted);
    if (!has_failed(picture) && is_pruned(picture))
        prune_description(*draft, &picture->target, options_fixed_words(picture->options),
                          picture->error);
    rival.quotes = quote_picture(picture, *draft, quoted);
    check_attempt(picture, &rival);
    if (has_failed(picture) || (language->result && !is_better(picture, &rival, language)))
        return;
    *draft = language->result;
    language->result = rival.result;
    language->quotes = rival.quotes;
    language->logit = rival.logit;
    language->is_checked = rival.is_checked;
}

static bool quick_caption_stands(const picture *picture) {
    const attempt *language = &picture->language, *quick = &picture->quick;
    worth worth = worth_of(picture, language);
    if (!quick->result || worth == A_TRUE_QUOTATION)
        return false;
    if (!quick->is_checked)
        return worth == A_STUB;
    return quick->logit + picture->target.matcher->rules->quick_bonus >= language->logit;
}

void choose_draft(picture *picture) {
    if (!picture->drafts[0])
        return;
    for (int i = 0; i < MOST_DRAFTS; i++)
        if (!has_failed(picture) && picture->drafts[i])
            take_if_better(picture, &picture->drafts[i]);
    if (has_failed(picture))
        return;
    attempt *language = &picture->language;
    if (quick_caption_stands(picture)) {
        language->context = NULL;
        return;
    }
    /* A listener could not hear the drafts, since any word of them might have been dropped. */
    const caption_options *options = picture->options;
    const char *text = caption_result_sentence(language->result, 0)->text;
    if (options->listener && !options->listener(text, options->listener_data))
        error_set(picture->error, CAPTION_STOPPED, "the listener stopped it");
}
