/* Lets a run that captions photos anyway fill an index, so that none is encoded twice. Threads may
 * share the index for these two. */
#ifndef ADDITIONS_H
#define ADDITIONS_H

#include "catalogue/scenes.h"
#include "platform/files.h"

/* `info` is of the file as it was before it was read. */
bool index_knows(caption_index *index, const char *path, const file_info *info);
/* The last three are as for sighting_new. */
bool index_add(caption_index *index, const char *path, const file_info *info, const cJSON *record,
               const caption_result *result, const described_video *video, caption_error *error);

#endif
