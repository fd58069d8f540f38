/* The offline page. Its data are scripts, since a page on file:// may not fetch. */
#ifndef VIEWER_H
#define VIEWER_H

#include "report/files.h"
#include "report/record.h"

/* Where a photo's words and maps go. It is written after the thumbnail. */
char *viewer_detail_path(const char *folder, const char *photo_path);
bool viewer_write_photo(const char *folder, const char *photo_path, const caption_image *photo,
                        const caption_result *result, const record_style *style);

/* The gallery's list, a record at a time. The commit also writes the page. */
bool viewer_open(replacement *list, const char *folder);
void viewer_add(replacement *list, const cJSON *record);
bool viewer_commit(replacement *list, const char *folder);

#endif
