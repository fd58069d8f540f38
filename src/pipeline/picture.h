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
    bool quotes; /* words that are shown to be in the picture */
    bool is_checked;
    float logit; /* of the result's match with the picture, if it is */
    caption_options *own_options;
    caption_grid *own_grid;
} attempt;

/* What was found out about the print in a picture. */
typedef struct {
    const reading *reading; /* NULL if it was not read */
    const char *warning;    /* why not, if it should have been */
    int shown_turn;         /* by which the language model's view was turned clockwise */
} picture_print;

typedef struct {
    const caption_image *image; /* or NULL, if the caller gave a grid or only a question */
    caption_image *own_image;   /* what `image` is, once its file has been read again */
    const caption_options *options;
    caption_error *error; /* after a failure, every later step passes over the picture */

    attempt quick; /* by a captioner, with a beam search */
    tag_list tags;
    attempt language; /* by a language model */
    picture_views views;
    caption_result *drafts[MOST_DRAFTS]; /* that model's, until one is chosen */
    match_target target;
    picture_print print;
    arena arena;
} picture;

static inline bool has_failed(const picture *picture) {
    return picture->error->status != CAPTION_OK;
}

/* What the two models together make of it: "A chart" and the like, or "" for a plain photo. */
const char *kind_name(const picture *picture);
/* Gives the job's picture to the model that starts on it. */
void picture_start(picture *picture, caption_context *context, caption_job *job,
                   const caption_options *options);
/* Gives the picture to this model, which is the context's own or one of its others. */
void picture_assign(picture *picture, caption_context *context, const caption_model *model);
void picture_free(picture *picture);

#endif
