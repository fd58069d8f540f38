/* The files that a run writes for each photo: its grid, its heatmaps and its part of the viewer. */
#ifndef PHOTO_FILES_H
#define PHOTO_FILES_H

#include "cli/caption/inputs.h"

#include <time.h>

/* Each complains if it fails. */
bool save_grid(const arguments *arguments, const input *input, const caption_grid *grid);
bool save_heatmaps(const arguments *arguments, const input *input, const caption_image *image,
                   const caption_result *result);
bool save_viewer_photo(const arguments *arguments, const input *input, const caption_image *image,
                       const caption_result *result);

/* Whether they are all there, and no older than `since`. */
bool has_grid(const arguments *arguments, const input *input, time_t since);
bool has_heatmaps(const arguments *arguments, const input *input, const cJSON *record,
                  time_t since);
bool has_viewer_photo(const arguments *arguments, const input *input, time_t since);

#endif
