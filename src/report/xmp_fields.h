/* Our description and keywords in an XMP packet. Each is recorded a second time in a namespace of
 * our own, so that it can be told from a person's after any program has rewritten the file. */
#ifndef XMP_FIELDS_H
#define XMP_FIELDS_H

#include "image/xmp.h"
#include "report/record.h"

#define XMP_OURS "urn:caption:xmp:1.0/", "caption"

bool is_our_record(xmp_property property);
bool has_our_records(xmp *packet);
void remove_our_records(xmp *packet);

/* What we wrote, and what became of it. Its texts belong to the packet. */
typedef struct {
    const char *description; /* NULL if we wrote none */
    bool is_declined;        /* a person has changed or deleted that */
    xmp_values overwritten;  /* marks of the descriptions that it was asked to replace */
    xmp_values keywords, declined_keywords;
} our_values;

/* As they save, managers repeat our values in fields that we do not write. */
void remove_echoes(xmp *packet);
/* Takes all of ours out, and puts back what that replaced. */
our_values remove_our_values(xmp *packet);

/* Adds each description that is not blank or a camera's boilerplate to a list of texts. */
void list_descriptions(xmp *packet, cJSON *texts);
bool was_overwritten(const our_values *ours, const char *description);

/* Immich shows a photo's Exif description before all else, unless the sidecar has that field. */
void add_our_description(xmp *packet, const char *caption, bool covers_exif,
                         const cJSON *overwritten);
void add_our_keyword(xmp *packet, const char *keyword);
/* `description` may be NULL. */
void record_declined(xmp *packet, const char *description, const cJSON *keywords);

/* A list of texts as a set. Adding NULL does nothing. */
bool lists_text(const cJSON *texts, const char *text);
void add_text_once(cJSON *texts, const char *text);

#endif
