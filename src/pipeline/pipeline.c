#include "pipeline/pipeline.h"

#include "image/image.h"
#include "pipeline/checks.h"
#include "pipeline/drafts.h"
#include "pipeline/encode.h"
#include "pipeline/grid_owner.h"
#include "pipeline/print.h"
#include "pipeline/route.h"

static void encode_for_quick_model(picture *picture) {
    attempt *quick = &picture->quick;
    if (has_failed(picture) || !quick->context || quick->grid)
        return;
    quick->own_grid = caption_encode(quick->context, picture->image, picture->error);
    quick->grid = quick->own_grid;
}

static void encode_for_language_model(picture *picture) {
    attempt *language = &picture->language;
    if (has_failed(picture) || !language->context)
        return;
    if (!language->grid && picture->image)
        show_to_language_model(picture, picture->image);
    if (language->grid)
        language->kind = kind_of_picture(&language->context->model->probes,
                                         language->context->machine.kernels, language->grid, NULL);
}

/* The photo was read at the quick model's size, which for an iPhone's means only its thumbnail. */
static void read_larger(picture *picture) {
    const caption_image *image = picture->image;
    int side = picture->options->input_side;
    if (options_need_prose(picture->options) || !image_can_grow(image, side))
        return;
    picture->own_image = caption_image_decode(image->file, image->file_size, side, picture->error);
    if (picture->own_image)
        picture->image = picture->own_image;
}

static void hand_on(caption_context *context, picture *picture) {
    const caption_model *model = language_model_of(context->model, picture->error);
    if (!model)
        return;
    picture_assign(picture, context, model);
    if (!has_failed(picture))
        read_larger(picture);
}

static void hand_on_or_keep(caption_context *context, picture *picture) {
    attempt *quick = &picture->quick;
    prepare_checks(context, picture);
    if (!picture->options->question)
        check_attempt(picture, quick);
    if (!has_failed(picture) && !picture->language.context && needs_language_model(picture))
        hand_on(context, picture);
    if (judging_gives_the_caption(picture->options))
        return;
    caption_result_free(quick->result);
    quick->result = NULL;
    quick->is_checked = false;
}

/* What "auto" does. The quick caption that it judges by is kept, so most photos are done here. */
static void route(caption_context *context, picture *pictures, int count) {
    caption_options plain[MOST_PICTURES];
    const caption_options *judged_with[MOST_PICTURES] = {0};
    for (int i = 0; i < count; i++) {
        if (has_failed(&pictures[i]) || !may_hand_on(&pictures[i]))
            continue;
        plain[i] = options_to_judge_by(pictures[i].options);
        judged_with[i] = &plain[i];
    }
    draft_quickly(pictures, judged_with, count);
    for (int i = 0; i < count; i++)
        if (judged_with[i] && !has_failed(&pictures[i]))
            hand_on_or_keep(context, &pictures[i]);
}

void pipeline_look(caption_context *context, picture *pictures, int count) {
    for (int i = 0; i < count; i++)
        encode_for_quick_model(&pictures[i]);
    route(context, pictures, count);
    for (int i = 0; i < count; i++)
        encode_for_language_model(&pictures[i]);
    for (int i = 0; i < count; i++)
        read_print(&pictures[i]);
}

void pipeline_write(caption_context *context, picture *pictures, int count) {
    const caption_options *options[MOST_PICTURES] = {0};
    for (int i = 0; i < count; i++) {
        const picture *picture = &pictures[i];
        if (!has_failed(picture) && !picture->language.context && !picture->quick.result)
            options[i] = picture->quick.options;
    }
    draft_quickly(pictures, options, count);
    for (int i = 0; i < count; i++)
        prepare_checks(context, &pictures[i]);
    draft_with_language_model(pictures, count);
    for (int i = 0; i < count; i++) {
        choose_draft(&pictures[i]);
        if (!pictures[i].options->question && !pictures[i].options->skips_match)
            check_attempt(&pictures[i], chosen_attempt(&pictures[i]));
    }
}

attempt *chosen_attempt(picture *picture) {
    return picture->language.context ? &picture->language : &picture->quick;
}

caption_result *pipeline_conclude(picture *picture) {
    if (has_failed(picture))
        return NULL;
    attempt *chosen = chosen_attempt(picture);
    caption_result *result = chosen->result;
    caption_verdict verdict = {.match = -1};
    if (chosen->is_checked)
        verdict = verdict_on(picture->target.matcher->rules, chosen->logit);
    result_set_match(result, verdict.match);
    result_set_doubt(result, doubt_about(&chosen->kind, verdict.doubt));
    bool has_room = result_set_model(result, chosen->context->model->name);
    for (int i = 0; i < picture->tags.count; i++) {
        const tag *tag = &picture->tags.tags[i];
        has_room &= result_add_tag(result, i, tag->text, tag->probability);
    }
    if (picture->options->reads)
        has_room &= result_set_reading(result, &picture->print.reading->public);
    if (picture->print.warning)
        has_room &= result_set_warning(result, picture->print.warning);
    const match_target *target = &picture->target;
    if (target->matcher)
        has_room &=
            result_set_vector(result, target->vector, text_vector_width(target->matcher->embedder));
    if (!has_room) {
        (void)OUT_OF_MEMORY(picture->error);
        return NULL;
    }
    if (picture->options->keeps_grid) {
        result_keep_grid(result, chosen->own_grid);
        chosen->own_grid = NULL;
    }
    chosen->result = NULL;
    return result;
}
