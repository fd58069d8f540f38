/* Files beside a photo that hold its caption: plain text for training, XMP for photo managers. */
#ifndef SIDECAR_H
#define SIDECAR_H

#include "report/record.h"

typedef struct {
    const char *prefix; /* may be NULL */
    bool append, overwrite, has_tags;
} sidecar_style;

typedef enum { SIDECAR_WRITTEN, SIDECAR_KEPT, SIDECAR_FAILED } sidecar_outcome;

/* Text that differs from ours is a person's, and is kept unless the style says otherwise. So that a
 * changed photo's sidecar can follow it, the caption in the record's "replaces" note is ours too,
 * and each is ours with its tags or without.
 */
sidecar_outcome write_text_sidecar(const char *path, const cJSON *record,
                                   const sidecar_style *style);
sidecar_outcome write_xmp_sidecar(const char *path, const cJSON *record,
                                  const sidecar_style *style);

char *with_prefix(const char *prefix, const char *caption);
/* The file's text, "" if there is no such file, or NULL after a complaint. */
char *read_sidecar(const char *path, bool *is_binary);
sidecar_outcome save_sidecar(const char *path, const char *old_text, const char *text);

#endif
