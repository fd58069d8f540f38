#ifndef ALIGNMENT_H
#define ALIGNMENT_H

#include "report/text.h"

/* A PNG of a translation's attention: a row for each of its words, a column for each source word.
 */
bool write_alignment(const char *path, const caption_result *translation);

#endif
