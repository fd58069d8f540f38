/* Copies of a person's values, in a file or a list of ours that would otherwise hide them. A value
 * is one keyword of a list, or the whole of any other property. */
#ifndef XMP_COPIES_H
#define XMP_COPIES_H

#include "report/xmp_fields.h"

typedef struct {
    bool began_file, began_tags_list;
    cJSON *declined; /* the values not to copy, since a person has removed or replaced them */
    /* Some copies are still in the packet, and only their sources can tell which. */
    bool has_unmarked;
    const char *begun_as; /* release e2d3e5e's digest of all that it copied, or NULL */
    bool is_all_copies;   /* the packet still has that digest */
} xmp_copies;

/* Takes out the copies that nobody has changed, after our own values have gone. If there are fewer
 * `other_files` than were copied from, they stay, as they may be all that is left of one. */
xmp_copies remove_copies(xmp *packet, int other_files);
/* Takes out the values that equal the source's, or that are known to be older copies of them. */
void remove_unmarked_copies(xmp *packet, xmp_copies *copies, xmp *source);

/* These copy what the packet lacks and a person has not declined. The first leaves out the
 * TAGS_LIST, and the second gives that the keywords of every list that it hides. */
void add_copies(xmp *packet, const xmp_copies *copies, xmp *source);
void add_tags_list(xmp *packet, const xmp_copies *copies, xmp *source);
void mark_as_begun(xmp *packet, int other_files);
/* Whether a person has added to that list, or removed from it. */
bool has_edited_tags_list(xmp *packet, const xmp_copies *copies);
/* After copying: whether a person has removed or replaced what a source still has. */
bool has_declined_copies(xmp *packet);

#endif
