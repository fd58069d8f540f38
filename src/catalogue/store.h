/* Every change to an index's rows. But for the last, these lie between db_begin and db_finish. */
#ifndef STORE_H
#define STORE_H

#include "catalogue/facts.h"
#include "catalogue/index.h"
#include "catalogue/sighting.h"

/* In place of the stamp of a file's sidecars, so that the next refresh reads them. */
enum { SIDECARS_UNKNOWN = 1 };

/* A file as it lies on the disk. */
typedef struct {
    char *key;
    int64_t stamp, sidecars, digest;
    time_t modified;
    bool is_video;
    own_words words;
} file_state;

/* What the model made of a file, which replaces any row with its key. */
void store_add(caption_index *index, const file_state *file, const sighting *sighting);
/* So that a file that is no picture is not tried again until it changes. */
void store_failure(caption_index *index, const file_state *file);
/* Whether a file with the same bytes is known. If that one is gone, this one takes over its id. */
bool store_recognise(caption_index *index, const file_state *file);
void store_own_words(caption_index *index, int64_t id, const own_words *words, int64_t sidecars);
/* Its row is kept for some days under a key that no search reaches, in case the file turns up. */
void store_retire(caption_index *index, int64_t id);
/* Deletes those rows once the days are over. */
bool store_forget_old(caption_index *index, caption_error *error);

#endif
