/* The lists in which managers keep keywords. Each reads only the first that it finds of its own. */
#ifndef XMP_KEYWORDS_H
#define XMP_KEYWORDS_H

#include "image/xmp.h"

/* Immich and digiKam read TAGS_LIST before any other, and darktable HIERARCHY before SUBJECT. */
enum { TAGS_LIST, HIERARCHY, MICROSOFT_LIST, MEDIA_PRO_LIST, SUBJECT, KEYWORD_LIST_COUNT };
extern const xmp_property KEYWORD_LISTS[KEYWORD_LIST_COUNT];

/* Its place in KEYWORD_LISTS, or -1. */
int keyword_list_of(xmp_property property);
/* In any case, as a whole entry or as a level of one such as "Animals/Dog". */
bool lists_keyword(xmp_values list, const char *keyword);
bool has_keyword(xmp *packet, const char *keyword);
/* Adds the entries of one of a source's lists to the packet's TAGS_LIST, unless it has them. Those
 * that `except` has are left out too; it may be NULL. */
void add_as_tags(xmp *packet, xmp *source, int list, xmp *except);

/* These take an entry of the TAGS_LIST, and keep the other lists in step, as digiKam does. */
void add_tag(xmp *packet, const char *tag);
void remove_tag(xmp *packet, const char *tag);

#endif
