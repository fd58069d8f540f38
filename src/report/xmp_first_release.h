/* Release 7c803d0 recorded nothing, so its values are known by what they say. */
#ifndef XMP_FIRST_RELEASE_H
#define XMP_FIRST_RELEASE_H

#include "report/sidecar.h"

/* Takes out a description that is one of `captions`, with the keywords that came with it. Says
 * whether there was one. */
bool remove_unrecorded(const xmp_file *file, const cJSON *captions, const cJSON *record);
bool is_begun_by_first_release(const xmp_file *file);

#endif
