/* What the library's files share. */
#ifndef LIBRARY_STATE_H
#define LIBRARY_STATE_H

#include "report/photo_words.h"
#include "serve/library.h"

#include <pthread.h>

typedef struct undo_step undo_step;

typedef struct {
    pthread_t thread;
    caption_index *index; /* the thread's own */

    pthread_mutex_t lock; /* of the rest */
    pthread_cond_t changed;
    bool is_started, is_wanted, is_running, is_checking, is_stopped;
    size_t done, total;
    caption_error failure; /* of the last scan */
    size_t unread_count;   /* of the files that it could not read */
    char *first_unread;    /* a name and the reason */
} library_scan;

struct library {
    char *folder; /* absolute, with no links in it */
    caption_model *model;
    library_scan scan;

    pthread_mutex_t index_lock;
    caption_index *index;

    pthread_mutex_t context_lock;
    caption_context *context;

    /* A large photo takes much memory to decode, so only so many are decoded at once. */
    pthread_mutex_t decoding_lock;
    pthread_cond_t decoding_ended;
    int free_decoders;

    pthread_mutex_t edit_lock; /* taken before any other */
    undo_step *last_step;
};

void library_want_scan(library *library);

bool library_holds(const library *library, const char *path);
/* The one entry with this id, which the folder holds. */
caption_entries *library_entry(library *library, const char *id, refusal *refusal);
/* The path below the folder. */
const char *library_name(const library *library, const char *path);
/* All that the page knows of a photo. */
cJSON *library_record(const library *library, const caption_entry *entry, listings *listings);

/* Adds "undo", which says what the next undo would take back. */
void library_note_undo(library *library, cJSON *answer);
void library_forget_edits(library *library);

#endif
