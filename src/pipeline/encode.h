/* From a picture to what a model sees of it. */
#ifndef PIPELINE_ENCODE_H
#define PIPELINE_ENCODE_H

#include "generate/views.h"
#include "pipeline/context.h"

/* For a language model: the whole picture or the options' region, and any tiles. Returns the grid
 * that `views` points to, for the caller to free, or NULL. The tiles lie in `arena`. */
caption_grid *encode_views(caption_context *context, const caption_image *image,
                           const caption_options *options, picture_views *views, arena *arena,
                           caption_error *error);

#endif
