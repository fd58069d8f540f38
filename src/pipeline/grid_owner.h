/* Finds the other models that a model passes work on to. Each is opened on first need. */
#ifndef PIPELINE_GRID_OWNER_H
#define PIPELINE_GRID_OWNER_H

#include "pipeline/model.h"

/* The model that decodes this grid, or NULL if none can. */
const caption_model *model_for_grid(const caption_model *model, const caption_grid *grid,
                                    caption_error *error);
/* The one whose text tower checks this model's captions, or NULL if none is installed. */
const caption_model *checking_model_of(const caption_model *model);
/* The first of "auto"'s two by itself, or NULL. */
const caption_model *quick_model_of(const caption_model *model);
/* The one behind "auto". */
const caption_model *language_model_of(const caption_model *model, caption_error *error);
void free_other_models(other_model *list);

#endif
