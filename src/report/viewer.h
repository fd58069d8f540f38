/* The offline page. Its data are scripts, since a page on file:// may not fetch. */
#ifndef VIEWER_H
#define VIEWER_H

#include "report/record.h"
#include "report/sink.h"

#define VIEWER_LIST "photos.js"
/* A record's note of the path that its files were written under, where that has changed. */
#define VIEWED_AS "viewed_as"

/* The result's sentences, with each word's map as the page draws it. */
cJSON *viewer_candidates(const caption_result *result, const record_style *style);
/* Adds a map that sums to one as "levels": two hex digits a cell, on the colour scale. */
void viewer_add_levels(cJSON *object, const float *map, int cells);

/* The colour scale, and the code that shows one photo's words and maps. */
char *viewer_shared_script(void);

/* A photo has a ".jpg" and a ".js". The caller frees the name. */
char *viewer_photo_file(const char *photo_path, const char *extension);
bool viewer_write_photo(sink *sink, const char *photo_path, const caption_image *photo,
                        const caption_result *result, const record_style *style,
                        caption_error *error);

/* The list of photos, a record at a time. */
void viewer_begin(FILE *list);
void viewer_add(FILE *list, const cJSON *record, const char *folder);
void viewer_end(FILE *list);

bool viewer_write_page(sink *sink, caption_error *error);

#endif
