/* What a language model is shown of one picture. */
#ifndef VIEWS_H
#define VIEWS_H

#include "encoder/grid.h"

typedef struct {
    int rows, columns;
    const float *tokens; /* [rows][columns] views, each as the language model's connector made it */
} picture_tiles;

typedef struct {
    const caption_grid *grid; /* of the whole picture, or of a region */
    float crop[4];            /* that region, or zeros */
    picture_tiles tiles;      /* of the same, if there are any */
} picture_views;

#endif
