/* Our values in an XMP packet. Each is recorded a second time in a namespace of our own, so that it
 * can be told from a person's after any program has rewritten the file. */
#ifndef XMP_FIELDS_H
#define XMP_FIELDS_H

#include "image/xmp.h"
#include "report/record.h"

#define XMP_SUBJECT ((xmp_property){XMP_DC, "subject", XMP_BAG})

/* Its texts belong to the packet. */
typedef struct {
    bool is_recorded;
    const char *description; /* NULL if we wrote none */
    bool had_overwritten;    /* a person's, on request, and was still in its place */
    xmp_values keywords;     /* the last `rejected` of them a person had deleted */
    int rejected;
} our_values;

/* Takes all of ours out, and puts back what that replaced. */
our_values remove_our_values(xmp *packet);

/* Whether there is a description that is not blank, a camera's boilerplate, or one of `ours`. */
bool has_persons_description(xmp *packet, const char *const *ours, int count);
void add_our_description(xmp *packet, xmp *photo, const char *caption, bool overwrites);
/* Leaves out those that a person has already, or has deleted. */
void add_our_keywords(xmp *packet, xmp *photo, const cJSON *keywords, const our_values *earlier);

/* A sidecar that we began remembers how it was then, so that --undo can tell if it is still. */
void mark_as_begun(xmp *packet);
/* Removes that mark. */
bool is_as_begun(xmp *packet);

#endif
