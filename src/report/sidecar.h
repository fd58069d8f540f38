/* Files beside a photo that hold its caption: plain text for training, XMP for photo managers.
 * These functions say what such a file should become, and touch none. */
#ifndef SIDECAR_H
#define SIDECAR_H

#include "image/xmp.h"
#include "report/record.h"

typedef struct {
    const char *prefix; /* may be NULL */
    bool append, overwrite, has_tags;
    bool has_short_name; /* a new XMP sidecar is "a.xmp", and not "a.jpg.xmp" */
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
    bool keeps_theirs; /* a person's text stands where the caption would */
} sidecar_change;

/* Text that differs from ours is a person's, and is kept unless the style says otherwise. So that a
 * changed photo's sidecar can follow it, the caption in the record's "replaces" note is ours too,
 * and each is ours with its tags or without. */
bool plan_text_sidecar(sidecar_content old, const cJSON *record, const sidecar_style *style,
                       sidecar_change *change, caption_error *error);

/* A new file starts from `sibling`, or if that is empty from the photo's own metadata. */
typedef struct {
    sidecar_content old, sibling;
    xmp *photo;
} xmp_sources;

bool plan_xmp_sidecar(const xmp_sources *sources, const cJSON *record, const sidecar_style *style,
                      sidecar_change *change, caption_error *error);
bool plan_xmp_undo(sidecar_content old, sidecar_change *change, caption_error *error);

char *with_prefix(const char *prefix, const char *caption);

#endif
