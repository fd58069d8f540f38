/* One picture on its way through the library. Each step of pipeline.c fills in a part. */
#ifndef PIPELINE_PICTURE_H
#define PIPELINE_PICTURE_H

#include "check/tags.h"
#include "generate/views.h"
#include "pipeline/context.h"
#include "text/reading.h"

enum { MOST_PICTURES = DECODER_PHOTOS, MOST_DRAFTS = 2 };

/* One model's work on a picture. */
typedef struct {
    caption_context *context;       /* NULL if this model has no part in it */
    const caption_options *options; /* the caller's, or `own_options` */
    const caption_grid *grid;       /* the caller's, or `own_grid` */
    picture_kind kind;
    caption_result *result;
    bool is_checked;
    float logit; /* of the result's match with the picture, if it is */
    caption_options *own_options;
    caption_grid *own_grid;
} attempt;

typedef struct {
    const caption_image *image; /* or NULL, if the caller gave a grid or only a question */
    const caption_options *options;
    caption_error *error; /* after a failure, every later step passes over the picture */

    attempt quick; /* by a captioner, with a beam search */
    tag_list tags;
    attempt language; /* by a language model */
    picture_views views;
    caption_result *drafts[MOST_DRAFTS]; /* that model's, until one is chosen */
    match_target target;
    const reading *reading; /* of its print, or NULL if that was not read */
    arena arena;
} picture;

static inline bool has_failed(const picture *picture) {
    return picture->error->status != CAPTION_OK;
}

/* Gives the job's picture to the model that starts on it. */
void picture_start(picture *picture, caption_context *context, caption_job *job,
                   const caption_options *options);
/* Gives the picture to this model, which is the context's own or one of its others. */
void picture_assign(picture *picture, caption_context *context, const caption_model *model);
void picture_free(picture *picture);

#endif
