/* A folder of photos that a page browses, searches and edits. A request names a photo by its id in
 * the index, and never by a path. See docs/library-page.md. */
#ifndef LIBRARY_H
#define LIBRARY_H

#include "report/buffer.h"
#include "serve/protocol.h"

typedef struct library library;

typedef struct {
    const char *folder;
    const char *model;      /* NULL for the best that is installed */
    const char *index_file; /* NULL for the one in the user's cache */
    int threads;
} library_settings;

/* Starts a thread that brings the index up to date. */
library *library_open(const library_settings *settings, caption_error *error);
/* Stops that thread. No request may be running. */
void library_free(library *library);

/* Writes the body of an answer, or fills the refusal. Any thread may call one. */
typedef bool library_call(library *library, const incoming *incoming, buffer *body,
                          refusal *refusal);
library_call library_status, library_rescan, library_photos, library_search, library_picture,
    library_map, library_edit, library_undo;

#endif
