#ifndef ALIGNMENT_H
#define ALIGNMENT_H

#include "report/sink.h"

/* A PNG of a translation's attention: a row for each of its words, a column for each source word.
 */
bool write_alignment(sink *sink, const char *name, const caption_result *translation,
                     caption_error *error);

#endif
