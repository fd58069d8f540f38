/* The viewer's folder. Its page and list take their places only when a run is complete. */
#ifndef GALLERY_H
#define GALLERY_H

#include "cli/common/files.h"

typedef struct {
    replacement list;
    FILE *lock; /* of the folder */
} gallery;

/* `gallery` starts zeroed, and is closed whether or not it opens. */
bool gallery_open(gallery *gallery, const char *folder);
bool gallery_commit(gallery *gallery, const char *folder);
void gallery_close(gallery *gallery);

#endif
