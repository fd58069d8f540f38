/* The lists that searches give. */
#ifndef ENTRIES_H
#define ENTRIES_H

#include "catalogue/index.h"

caption_entries *entries_new(void);
/* Adds a file as its row describes it, unless it is no picture or lies outside the index's folders.
 * `moment` names one of a video's scenes, and is -1 for the whole. It lies between db_begin and
 * db_finish. */
void entries_add(caption_entries *entries, caption_index *index, int64_t id, double moment,
                 float score);
/* Calls db_finish, and after a failure frees the entries and gives NULL. */
caption_entries *entries_finish(caption_entries *entries, caption_index *index,
                                caption_error *error);

#endif
