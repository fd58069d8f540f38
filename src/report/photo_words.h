/* The caption and keywords that a photo has on disk, and a person's corrections of them. */
#ifndef PHOTO_WORDS_H
#define PHOTO_WORDS_H

#include "report/sidecar_files.h"

/* A message names the sidecar that it is about. Free the words after a failure too. */
bool photo_words_read(photo_words *words, const photo_place *place, caption_error *error);
/* The same, with no regard to a text sidecar. */
bool photo_words_read_xmp(photo_words *words, const photo_place *place, caption_error *error);
void photo_words_free(photo_words *words);

typedef struct {
    char *path;
    sidecar_content before; /* its size is 0 if the file is new */
    char *after;
} sidecar_edit;

typedef struct {
    int count;
    sidecar_edit files[MOST_XMP_FILES + 1];
} sidecar_edits;

/* Works out the files that store a correction as the person's own, and writes none. A description
 * goes to each kind of sidecar that the photo has. If it has neither, it goes to XMP, or with
 * `prefers_text` to a text sidecar. Keywords and deletions go to XMP. Free the edits after a
 * failure too. */
bool sidecar_edits_plan(sidecar_edits *edits, const photo_place *place,
                        const correction *correction, bool prefers_text, caption_error *error);
/* Both refuse, and change nothing, if a file is read-only or has changed in the meantime. */
bool sidecar_edits_apply(const sidecar_edits *edits, caption_error *error);
bool sidecar_edits_revert(const sidecar_edits *edits, caption_error *error);
void sidecar_edits_free(sidecar_edits *edits);

#endif
