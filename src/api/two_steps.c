#include "api/two_steps.h"

#include "pipeline/pipeline.h"

#include <stdlib.h>

/* Only a grid passes between the two calls, so it has to carry the rest of a language model's
 * picture. The batch call has no need of this. */
typedef struct {
    picture_kind quick_kind;
    tag_list tags;
    picture_views views;
    picture_print print;
    caption_grid *quick_grid; /* so that the quick caption can be written again, to compare */
    arena arena;
} paused_picture;

static void free_paused(void *pointer) {
    paused_picture *paused = pointer;
    caption_grid_free(paused->quick_grid);
    arena_free(&paused->arena);
    free(paused);
}

static void pause_in_grid(picture *picture) {
    paused_picture *paused = malloc(sizeof *paused);
    if (!paused) {
        (void)OUT_OF_MEMORY(picture->error);
        return;
    }
    *paused = (paused_picture){picture->quick.kind, picture->tags,           picture->views,
                               picture->print,      picture->quick.own_grid, picture->arena};
    picture->quick.own_grid = NULL;
    picture->arena = (arena){0};
    picture->language.own_grid->paused = paused;
    picture->language.own_grid->free_paused = free_paused;
}

void resume_if_paused(picture *picture, caption_context *context) {
    const caption_grid *grid = picture->language.grid;
    if (!grid || !grid->paused)
        return;
    const paused_picture *paused = grid->paused;
    picture->quick.kind = paused->quick_kind;
    picture->tags = paused->tags;
    picture->views = paused->views;
    picture->print = paused->print;
    const caption_model *model = context->model;
    if (!paused->quick_grid || paused->quick_grid->origin.checksum != model->file.checksum)
        return;
    picture_assign(picture, context, model);
    picture->quick.grid = paused->quick_grid;
}

caption_grid *caption_encode_for(caption_context *context, const caption_image *image,
                                 const caption_options *options, caption_error *error) {
    const caption_options defaults = options_of(context->model);
    caption_job job = {.image = image};
    picture picture = {0};
    picture_start(&picture, context, &job, options ? options : &defaults);
    pipeline_look(context, &picture, 1);
    if (!has_failed(&picture) && picture.language.context)
        pause_in_grid(&picture);
    caption_grid *grid = NULL;
    if (!has_failed(&picture)) {
        attempt *chosen = chosen_attempt(&picture);
        grid = chosen->own_grid;
        chosen->own_grid = NULL;
    } else if (error) {
        *error = job.error;
    }
    picture_free(&picture);
    return grid;
}

caption_status caption_decode_batch(caption_context *context, const caption_grid *const *grids,
                                    int count, const caption_options *options,
                                    caption_result **results, caption_error *error) {
    /* A listener that stops one text must not hear the next. */
    int step = options && options->listener ? 1 : MOST_PICTURES;
    caption_error failure = {0};
    for (int i = 0; i < count; i++)
        results[i] = NULL;
    for (int first = 0; first < count && failure.status == CAPTION_OK; first += step) {
        caption_job jobs[MOST_PICTURES];
        int size = MIN(step, count - first);
        for (int i = 0; i < size; i++)
            jobs[i] = (caption_job){.grid = grids[first + i], .options = options};
        caption_describe_batch(context, jobs, size);
        for (int i = 0; i < size; i++) {
            results[first + i] = jobs[i].result;
            if (failure.status == CAPTION_OK)
                failure = jobs[i].error;
        }
    }
    if (failure.status == CAPTION_OK)
        return CAPTION_OK;
    for (int i = 0; i < count; i++) {
        caption_result_free(results[i]);
        results[i] = NULL;
    }
    if (error)
        *error = failure;
    return failure.status;
}

caption_result *caption_decode(caption_context *context, const caption_grid *grid,
                               const caption_options *options, caption_error *error) {
    caption_result *result;
    caption_decode_batch(context, &grid, 1, options, &result, error);
    return result;
}
