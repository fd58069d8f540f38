/* Who owns each value in an XMP sidecar, and which source wins. docs/sidecars.md is for users.
 *
 *   Ours       The description and keywords that we wrote, while nobody has changed them.
 *   A copy     A source's value that a file or list of ours would hide, while nobody has changed
 *              it. It is still its source's.
 *   A person's All else, and the place of any value of the first two kinds that they took out.
 *
 * A person's value in the file wins, then one in another sidecar, then Takeout's, then the photo's,
 * and last ours. So every plan takes out ours and the copies, copies afresh, and adds ours where
 * room is left. */
#ifndef XMP_PLAN_H
#define XMP_PLAN_H

#include "report/sidecar.h"
#include "report/xmp_copies.h"

typedef struct {
    uint64_t digest; /* of the file as it was */
    bool is_recorded;
    our_values ours;
    xmp_copies copies;
    xmp *theirs; /* a person's values alone */
} rewound_file;

/* The lists are of texts. */
typedef struct plan {
    xmp_sources *sources;
    rewound_file files[MOST_XMP_FILES];
    xmp *photo;       /* what there is to copy from it and from Takeout */
    bool covers_exif; /* the photo has a description there, if only a blank one */
    cJSON *our_descriptions, *their_descriptions, *declined_keywords, *keywords;
    const char *caption, *declined_description; /* either may be NULL */
    bool needs_tags_list;
} plan;

/* Leaves only a person's values in each file's packet. `record` may be NULL. */
void open_plan(plan *plan, xmp_sources *sources, const cJSON *record);
void close_plan(plan *plan);

/* Our caption and keywords: the record's, or without one those that we wrote earlier. */
void choose_values(plan *plan, const cJSON *record);
/* What a person declined in one of a photo's sidecars holds for all of them. */
void gather_declined(plan *plan);
/* Returns the first that a person wrote and did not ask us to overwrite, or NULL. */
const char *gather_descriptions(plan *plan);

void renew_copies(const plan *plan, int index);
void add_ours(const plan *plan, xmp *packet);
bool take_text(xmp *packet, const char *summary, sidecar_change *change, caption_error *error);
xmp *new_packet(void);

#endif
