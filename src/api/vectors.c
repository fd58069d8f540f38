/* Pictures and texts as vectors, by the model that checks this one's captions. */
#include "check/locate.h"
#include "pipeline/checks.h"
#include "pipeline/grid_owner.h"

#include <string.h>

const caption_model *caption_model_checker(const caption_model *model) {
    /* "auto" has a name and a checksum of its own, and its vectors are its quick model's. */
    if (model->language_model && model->text_tower)
        return quick_model_of(model);
    return checking_model_of(model);
}

int caption_model_vector_width(const caption_model *model) {
    const caption_model *checker = checking_model_of(model);
    return checker ? checker->decoder->memory->shape.width : 0;
}

float caption_model_alike(const caption_model *model) {
    const caption_model *checker = checking_model_of(model);
    return checker ? checker->match.alike : 1;
}

static caption_context *checking_context(caption_context *context, caption_error *error) {
    const caption_model *checker = checking_model_of(context->model);
    if (checker)
        return context_for(context, checker, error);
    error_set(error, CAPTION_BAD_MODEL,
              "this needs a text tower; run: caption --pull " CAPTION_CHECKING_MODEL);
    return NULL;
}

static matcher *checking_matcher(caption_context *context, caption_error *error) {
    context = checking_context(context, error);
    return context ? matcher_of(context, error) : NULL;
}

static caption_status status_of(const caption_error *failure, caption_error *error) {
    if (failure->status != CAPTION_OK && error)
        *error = *failure;
    return failure->status;
}

caption_status caption_embed_text(caption_context *context, const char *text, float *vector,
                                  caption_error *error) {
    caption_error failure = {0};
    matcher *matcher = checking_matcher(context, &failure);
    const float *own = matcher ? text_embed(matcher->embedder, text, &failure) : NULL;
    if (own)
        memcpy(vector, own, text_vector_width(matcher->embedder) * sizeof *vector);
    return status_of(&failure, error);
}

caption_status caption_embed_image(caption_context *context, const caption_image *image,
                                   float *vector, caption_error *error) {
    caption_error failure = {0};
    matcher *matcher = checking_matcher(context, &failure);
    caption_grid *grid = NULL;
    if (matcher)
        grid = caption_encode(checking_context(context, NULL), image, &failure);
    if (grid) {
        memory_score(&matcher->memory, grid->values, NULL);
        memcpy(vector, matcher->memory.vector,
               text_vector_width(matcher->embedder) * sizeof *vector);
    }
    caption_grid_free(grid);
    return status_of(&failure, error);
}

caption_status caption_check_vector(caption_context *context, const float *picture,
                                    const char *text, caption_verdict *verdict,
                                    caption_error *error) {
    caption_error failure = {0};
    match_target target = {checking_matcher(context, &failure), picture};
    float logit;
    if (target.matcher && match_logit(&target, text, &logit, &failure))
        *verdict = verdict_on(target.matcher->rules, logit);
    return status_of(&failure, error);
}

caption_status caption_query_scale(caption_context *context, float *gain, float *shift,
                                   caption_error *error) {
    caption_error failure = {0};
    const matcher *matcher = checking_matcher(context, &failure);
    if (matcher) {
        const match_rules *rules = matcher->rules;
        float bias = text_logit_of(matcher->embedder, 0);
        *gain = rules->query_gain * (text_logit_of(matcher->embedder, 1) - bias);
        *shift = rules->query_gain * bias + rules->query_shift;
    }
    return status_of(&failure, error);
}

caption_result *caption_locate(caption_context *context, const caption_image *image,
                               const char *text, caption_error *error) {
    matcher *matcher = checking_matcher(context, error);
    if (!matcher)
        return NULL;
    caption_grid *grid = caption_encode(checking_context(context, NULL), image, error);
    caption_result *result = grid ? locate_text(matcher, grid, text, error) : NULL;
    caption_grid_free(grid);
    return result;
}
