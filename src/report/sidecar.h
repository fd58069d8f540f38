/* Files beside a photo that hold its caption: plain text for training, XMP for photo managers.
 * These functions say what such a file should become, and touch none. */
#ifndef SIDECAR_H
#define SIDECAR_H

#include "image/metadata.h"
#include "report/record.h"

typedef struct {
    const char *prefix; /* may be NULL */
    bool append, overwrite, has_tags;
} sidecar_style;

/* With a NUL after it. A file that is not there is empty. */
typedef struct {
    char *bytes;
    size_t size;
} sidecar_content;

typedef struct {
    char *text;    /* NULL if the file stays as it is */
    char *summary; /* of that text, on one line */
    bool is_removal;
} sidecar_change;

/* Nobody reads a sidecar before it is used, so any doubt but "unfamiliar" keeps a caption out. */
bool suits_sidecars(const cJSON *record);

/* Text that differs from ours is a person's, and is kept unless the style says otherwise. So that a
 * changed photo's sidecar can follow it, the caption in the record's "replaces" note is ours too,
 * and each is ours with its tags or without. `corrected`, unless it is NULL, is a person's
 * caption to write in place of the record's; an empty one keeps the file as it is. */
bool plan_text_sidecar(sidecar_content old, const cJSON *record, const char *corrected,
                       const sidecar_style *style, sidecar_change *change, bool *keeps_theirs,
                       caption_error *error);
/* Without a byte order mark or closing blanks. */
char *sidecar_text(sidecar_content content);
char *with_prefix(const char *prefix, const char *caption);

enum { MOST_XMP_FILES = 8 };

typedef struct {
    sidecar_content old;
    xmp *packet;     /* of that content; planning changes it */
    bool is_written; /* otherwise it is only a source */
    /* Where pictures share the file's name, the extension of the one that a new file is for. */
    const char *for_extension;
    sidecar_change change;
} xmp_file;

/* All that is said of one photo. An earlier member wins over a later one. */
typedef struct {
    xmp_file files[MOST_XMP_FILES];
    int count;
    char *exported_description; /* from Google Takeout, or NULL */
    photo_metadata photo;
} xmp_sources;

#define XMP_FOR_EXTENSION ((xmp_property){XMP_PHOTOSHOP, "SidecarForExtension", XMP_SIMPLE})

/* These fill in the change of each file that is written. With no record, what we wrote earlier
 * stays, and only the copies are renewed. */
bool plan_xmp_sidecars(xmp_sources *sources, const cJSON *record, const sidecar_style *style,
                       bool *keeps_theirs, caption_error *error);
bool plan_xmp_undo(xmp_sources *sources, caption_error *error);
/* For a file whose sources are not known. */
bool plan_lone_xmp_undo(sidecar_content old, sidecar_change *change, caption_error *error);

/* Whether we made the file, and not a person or a manager. */
bool is_begun_by_us(xmp *packet);

typedef struct {
    /* All of the photo's text sidecar, or else the description that wins among its XMP sidecars,
     * Takeout's file and itself. It is UTF-8: empty if a person deleted it, and NULL if none. */
    char *description;
    bool is_from_text; /* in which case nothing tells who wrote it */
    bool is_persons;   /* the one in XMP is not ours */
    bool is_corrected; /* they changed or deleted ours there */
    bool has_xmp;      /* there is an XMP sidecar */
    /* Lists of texts such as "dog" or "Pets/Tom", from XMP and IPTC. A person took the second out.
     */
    cJSON *keywords, *removed_keywords;
} photo_words;

bool has_xmp_sidecar(const xmp_sources *sources);
/* Like a plan, it uses the sources up. */
void read_xmp_words(xmp_sources *sources, photo_words *words);

/* Any member may be NULL. The lists are of texts. */
typedef struct {
    const char *description; /* an empty one deletes the photo's */
    const cJSON *keywords;   /* to add, or to make the person's own */
    const cJSON *removed_keywords;
} correction;

/* Edits the files as a photo manager would, so that later runs leave the result alone. */
bool plan_xmp_correction(xmp_sources *sources, const correction *correction, caption_error *error);

#endif
