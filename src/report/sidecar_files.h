/* Finds and reads the files that say something of a photo. A message follows a file's name. */
#ifndef SIDECAR_FILES_H
#define SIDECAR_FILES_H

#include "report/neighbours.h"
#include "report/sidecar.h"

/* A photo, and where its sidecars lie. Only the first two members have to be set. */
typedef struct {
    const char *photo;
    listings *listings;
    const char *moved_to;       /* the path that it would have among sidecars that lie elsewhere */
    const char *text_extension; /* without its dot; "txt" if it is NULL */
    bool wants_short_name;      /* a new XMP sidecar is "a.xmp", and not "a.jpg.xmp" */
} photo_place;

bool read_sidecar(const char *path, sidecar_content *content, caption_error *error);

/* The one that is there, or else the one to make: "a.txt", or with `is_long` "a.dng.txt". */
char *text_sidecar_path(const photo_place *place, bool is_long);
/* A quick look, which opens no file. */
bool may_have_xmp_sidecar(const photo_place *place);

typedef struct {
    xmp_sources sources;
    char *paths[MOST_XMP_FILES];
    char *of_video; /* "a.xmp", if that says it is no picture's */
} xmp_files;

/* There is at least one, which may be one to make. Close them after a failure too. */
bool xmp_files_open(xmp_files *files, const photo_place *place, caption_error *error);
/* The file that a failure to open them is about. */
const char *xmp_files_culprit(const xmp_files *files, const photo_place *place);
void xmp_files_close(xmp_files *files);

#endif
