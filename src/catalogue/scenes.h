/* A video as a few scenes, each with one frame and that frame's caption. */
#ifndef SCENES_H
#define SCENES_H

#include "report/record.h"

enum { MOST_SCENES = 12 };

typedef struct {
    double start, end, moment; /* in seconds; the last is its frame's */
    caption_image *image;
    caption_result *result;
} scene;

typedef struct {
    double duration;
    int64_t taken; /* as in image/taken.h */
    int count;
    int main; /* the longest scene, which stands for the whole */
    scene scenes[MOST_SCENES];
} described_video;

described_video *video_describe(const char *path, caption_context *context,
                                const caption_options *options, caption_error *error);
void described_video_free(described_video *video);
/* Adds "duration" and "scenes". `shown` has each scene's result in another language, or is NULL. */
void record_add_scenes(cJSON *record, const described_video *video, caption_result *const *shown,
                       const record_style *style);

#endif
