/* Where a report of one or more whole files puts them: a folder, or memory. */
#ifndef SINK_H
#define SINK_H

#include "caption.h"

typedef struct sink sink;
struct sink {
    bool (*write)(sink *sink, const char *name, const void *bytes, size_t size,
                  caption_error *error);
};

#endif
