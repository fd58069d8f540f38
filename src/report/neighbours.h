/* The files in a photo's folder that go with it by name. Libraries move between systems that differ
 * on capitals and on how "é" is encoded, so names are matched without regard to either. */
#ifndef NEIGHBOURS_H
#define NEIGHBOURS_H

#include "report/text.h"

enum { MOST_NEIGHBOURS = 16 };

/* Lists each folder once, so it does not see files that come later. Threads may share it. */
typedef struct listings listings;
listings *listings_new(void);
/* With these, no sidecar is read that lies outside the folder, which must outlive them. */
listings *listings_within(const char *real_folder);
void listings_free(listings *listings);
/* Whether the file may be read. A message follows its name. */
bool listings_admit(const listings *listings, const char *path, caption_error *error);

/* Names without their folder, which last as long as the listings. */
typedef struct {
    int count;
    const char *names[MOST_NEIGHBOURS];
} neighbours;

/* The files that have this path's name, the one that has it exactly first. */
neighbours spellings_of(listings *listings, const char *path);
/* Those of them that are no other picture's sidecar by a closer match. */
neighbours sidecars_named(listings *listings, const char *path, const char *photo);
/* The other pictures whose names differ from the photo's in their extension alone, as the system
 * tells names apart. */
neighbours namesakes_of(listings *listings, const char *photo);

#endif
