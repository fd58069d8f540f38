/* A video's frames, through the ffmpeg program. */
#ifndef VIDEO_H
#define VIDEO_H

#include "report/text.h"

enum { MOST_FRAMES = 128 };

typedef struct {
    caption_image *image;
    double moment; /* in seconds from the start */
} frame;

typedef struct {
    double duration;
    int64_t taken; /* as in image/taken.h */
    int count;
    frame frames[MOST_FRAMES];
} video_sample;

bool has_video_extension(const char *path);
/* Whether ffmpeg can be started. */
bool can_read_videos(caption_error *error);
/* Frames from all over the video, upright, with a longer side of `side`. There is at least one.
 * Free the sample after a failure too. */
bool video_sample_read(video_sample *sample, const char *path, int side, caption_error *error);
void video_sample_free(video_sample *sample);
caption_image *video_frame_at(const char *path, double moment, int side, caption_error *error);

#endif
