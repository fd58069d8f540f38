/* Finds the photos under a folder, in the order of their names' bytes. */
#ifndef WALK_H
#define WALK_H

#include "platform/files.h"
#include "report/paths.h"

/* Optional pictures, such as raw files and drawings, lie among photos without being what the run is
 * about. One that cannot be read is named, but fails nothing. */
typedef enum { FOUND_NOTHING, FOUND_PHOTO, FOUND_OPTIONAL, FOUND_VIDEO, FOUND_SIDECAR } find_kind;

typedef struct {
    const char *path;
    find_kind kind;
    int failure;           /* an errno for a folder that cannot be listed, and otherwise 0 */
    const file_info *info; /* NULL after a failure */
} walk_find;

typedef struct {
    bool wants_grids;    /* .npy files in place of photos */
    bool wants_xmp;      /* XMP sidecars as well */
    bool wants_sidecars; /* every file that may hold a photo's words */
    bool wants_videos;
    const char *const *excluded; /* folders that we write pictures to */
    int excluded_count;
    void (*found)(void *user, const walk_find *find);
    void *user;
    size_t skipped; /* visible files that are not photos */
} walk;

void walk_folder(walk *walk, const char *root);

#endif
