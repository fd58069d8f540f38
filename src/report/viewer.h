/* The offline page. Its data are scripts, since a page on file:// may not fetch. */
#ifndef VIEWER_H
#define VIEWER_H

#include "report/files.h"
#include "report/record.h"

#include <dirent.h>

bool viewer_has_photo(const char *folder, const char *photo_path, time_t since);
bool viewer_write_photo(const char *folder, const char *photo_path, const caption_image *photo,
                        const caption_result *result, const record_style *style);

typedef struct {
    replacement list;
    DIR *locked; /* the folder */
} gallery;

/* A record's note of the path that its files were written under, where that has changed. */
#define VIEWED_AS "viewed_as"

/* The gallery's list, a record at a time. The commit also writes the page. `gallery` starts
 * zeroed, and is closed whether or not it opens. */
bool viewer_open(gallery *gallery, const char *folder);
void viewer_add(FILE *list, const cJSON *record);
bool viewer_commit(gallery *gallery, const char *folder);
void viewer_close(gallery *gallery);

#endif
