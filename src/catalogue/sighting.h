/* What an index keeps of a model's look at a photo or a video. */
#ifndef SIGHTING_H
#define SIGHTING_H

#include "catalogue/scenes.h"

typedef struct {
    cJSON *record;  /* "caption", "tags", and any "doubt", "text", "taken" and "scenes" */
    int count;      /* 1 for a photo. A video's main scene comes first. */
    float *vectors; /* [count][width] */
    double moments[MOST_SCENES]; /* -1 for a photo */
} sighting;

/* A photo's result, or with `video` that of its main scene, and the record that was made of it.
 * The results must have vectors. */
sighting sighting_new(const char *path, const cJSON *record, const caption_result *result,
                      const described_video *video, int width);
void sighting_free(sighting *sighting);
/* As "2024-05-31T18:04:09". */
char *date_text(int64_t date);

#endif
