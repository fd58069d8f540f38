/* check_batch PHOTO...: with "auto" as the default, a batch of mixed jobs gives what each gives
 * alone, and what the calls in two steps give. */
#include "../check.h"
#include "caption.h"
#include "platform/process.h"

#include <string.h>

enum { MOST_JOBS = 32 };

static const char *const SETTINGS[][2] = {
    {"style", "short"},      {"prompt", "a"},    {"beam", "30"}, {"tiles", "2"},
    {"region", "0,0,0.5,1"}, {"max-words", "4"}, {"ban", "cat"},
};
enum { KINDS = sizeof SETTINGS / sizeof *SETTINGS };

static void check_same(const caption_result *one, const caption_result *other) {
    CHECK(one && other && strcmp(caption_result_model(one), caption_result_model(other)) == 0);
    const caption_sentence *a = caption_result_sentence(one, 0);
    const caption_sentence *b = caption_result_sentence(other, 0);
    CHECK(strcmp(a->text, b->text) == 0 && a->confidence == b->confidence);
    for (int cell = 0; cell < a->rows * a->columns; cell++)
        CHECK(caption_sentence_word(a, 0)->attention[cell] ==
              caption_sentence_word(b, 0)->attention[cell]);
    CHECK(caption_result_doubt(one) == caption_result_doubt(other) && caption_result_tag(one, 0));
    for (int i = 0; caption_result_tag(one, i); i++)
        CHECK(caption_result_tag(one, i)->probability == caption_result_tag(other, i)->probability);
}

static void check_job(caption_context *context, const caption_job *job) {
    caption_result *alone = caption_describe(context, job->image, job->options, NULL);
    check_same(job->result, alone);
    caption_result_free(alone);
    caption_grid *grid = caption_encode_for(context, job->image, job->options, NULL);
    CHECK(grid);
    /* A quick caption may still win after its picture was handed on, and keeps its own grid. */
    const caption_grid *kept = caption_result_grid(job->result);
    CHECK(
        strcmp(caption_grid_note(grid), caption_grid_note(kept)) == 0 ||
        (strstr(caption_grid_note(grid), "smolvlm") && strstr(caption_grid_note(kept), "dinov2")));
    caption_result *in_steps = caption_decode(context, grid, job->options, NULL);
    check_same(job->result, in_steps);
    caption_result_free(in_steps);
    caption_grid_free(grid);
}

static bool stop_at_once(const char *piece, void *data) {
    (void)piece, (void)data;
    return false;
}

static void check_failures_stay_apart(const caption_model *model, caption_context *context,
                                      const caption_image *image) {
    caption_options *asking = caption_options_new(model, NULL);
    caption_options *stopping = caption_options_new(model, NULL);
    CHECK(caption_options_set(asking, "style", "long", NULL) == CAPTION_OK);
    CHECK(caption_options_set(stopping, "style", "long", NULL) == CAPTION_OK);
    CHECK(caption_options_set(asking, "colour", "red", NULL) == CAPTION_BAD_OPTION);
    caption_options_set_listener(stopping, stop_at_once, NULL);
    caption_job jobs[] = {
        {image, .options = stopping}, {.options = asking}, {image, .options = asking}};
    CHECK(caption_describe_batch(context, jobs, 3) == CAPTION_STOPPED);
    CHECK(!jobs[0].result && !jobs[1].result && jobs[1].error.status == CAPTION_BAD_INPUT);
    caption_result *alone = caption_describe(context, image, asking, NULL);
    check_same(jobs[2].result, alone);
    CHECK(!caption_result_grid(alone));
    caption_result_free(alone);
    caption_result_free(jobs[2].result);
    caption_options_free(asking);
    caption_options_free(stopping);
}

int main(int count, char **words) {
    prepare_process(&count, &words);
    int photos = count - 1, job_count = photos * KINDS;
    CHECK(photos > 0 && job_count <= MOST_JOBS);
    caption_model *model = caption_model_open(NULL, NULL);
    CHECK(model && caption_model_can(model, CAPTION_CAN_ANSWER) &&
          caption_model_can(model, CAPTION_CAN_TAG));
    CHECK(!caption_model_can(model, CAPTION_CAN_TRANSLATE) && !caption_model_path(model));
    caption_context *context = caption_context_new(model, 1, NULL);
    caption_options *options[KINDS];
    for (int i = 0; i < KINDS; i++) {
        options[i] = caption_options_new(model, NULL);
        CHECK(caption_options_set(options[i], SETTINGS[i][0], SETTINGS[i][1], NULL) == CAPTION_OK);
        caption_options_keep_grid(options[i], true);
    }
    caption_image *images[MOST_JOBS] = {0};
    for (int i = 0; i < photos; i++)
        images[i] = caption_image_open(words[1 + i], caption_model_input_side(model), NULL);
    caption_job *jobs = calloc(job_count, sizeof *jobs);
    CHECK(jobs);
    for (int i = 0; i < job_count; i++)
        jobs[i] = (caption_job){images[i % photos], .options = options[i / photos]};
    CHECK(caption_describe_batch(context, jobs, job_count) == CAPTION_OK);
    for (int i = 0; i < job_count; i++) {
        check_job(context, &jobs[i]);
        puts(caption_result_model(jobs[i].result));
        caption_result_free(jobs[i].result);
    }
    check_failures_stay_apart(model, context, images[0]);
    free(jobs);
    for (int i = 0; i < photos; i++)
        caption_image_free(images[i]);
    for (int i = 0; i < KINDS; i++)
        caption_options_free(options[i]);
    caption_context_free(context);
    caption_model_free(model);
    return 0;
}
