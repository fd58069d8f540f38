/* The batch call, through which every caption goes. */
#include "api/two_steps.h"
#include "pipeline/checks.h"
#include "pipeline/pipeline.h"

#include <stdlib.h>

enum { REPEATS_BYTES = 100 * 1000 * 1000 }; /* for the grids of two pictures in tiles */

static bool repeats_an_image(const picture *pictures, int count) {
    for (int i = 0; i < count; i++)
        for (int earlier = 0; earlier < i; earlier++)
            if (pictures[i].image && pictures[i].image == pictures[earlier].image)
                return true;
    return false;
}

static void describe_few(caption_context *context, caption_job *jobs, int count) {
    const caption_options defaults = options_of(context->model);
    picture *pictures = calloc(count, sizeof *pictures);
    if (!pictures) {
        for (int i = 0; i < count; i++) {
            jobs[i].result = NULL;
            (void)OUT_OF_MEMORY(&jobs[i].error);
        }
        return;
    }
    for (int i = 0; i < count; i++) {
        picture_start(&pictures[i], context, &jobs[i],
                      jobs[i].options ? jobs[i].options : &defaults);
        resume_if_paused(&pictures[i], context);
    }
    if (repeats_an_image(pictures, count)) /* so that it is encoded, and its print read, once */
        set_repeats(context, caption_cache_new(REPEATS_BYTES, NULL));
    pipeline_look(context, pictures, count);
    pipeline_write(context, pictures, count);
    caption_cache_free(context->repeats);
    set_repeats(context, NULL);
    for (int i = 0; i < count; i++) {
        jobs[i].result = pipeline_conclude(&pictures[i]);
        picture_free(&pictures[i]);
    }
    free(pictures);
}

caption_status caption_describe_batch(caption_context *context, caption_job *jobs, int count) {
    for (int first = 0; first < count; first += MOST_PICTURES)
        describe_few(context, jobs + first, MIN(MOST_PICTURES, count - first));
    for (int i = 0; i < count; i++)
        if (!jobs[i].result)
            return jobs[i].error.status;
    return CAPTION_OK;
}

caption_result *caption_describe(caption_context *context, const caption_image *image,
                                 const caption_options *options, caption_error *error) {
    caption_job job = {.image = image, .options = options};
    caption_describe_batch(context, &job, 1);
    if (!job.result && error)
        *error = job.error;
    return job.result;
}

caption_status caption_check(caption_context *context, const caption_image *image, const char *text,
                             caption_verdict *verdict, caption_error *error) {
    const caption_options defaults = options_of(context->model);
    caption_error failure = {0};
    picture picture = {.image = image, .options = &defaults, .error = &failure};
    prepare_checks(context, &picture);
    const matcher *matcher = picture.target.matcher;
    if (!has_failed(&picture) && !matcher)
        error_set(&failure, CAPTION_BAD_MODEL,
                  "checking needs a text tower; run: caption --pull " CAPTION_CHECKING_MODEL);
    float logit;
    if (matcher && !has_failed(&picture) && match_logit(&picture.target, text, &logit, &failure))
        *verdict = verdict_on(matcher->rules, logit);
    picture_free(&picture);
    if (failure.status != CAPTION_OK && error)
        *error = failure;
    return failure.status;
}
