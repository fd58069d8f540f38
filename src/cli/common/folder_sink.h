#ifndef FOLDER_SINK_H
#define FOLDER_SINK_H

#include "report/sink.h"

/* Writes a report's files under a folder, each one whole or not at all. */
typedef struct {
    sink base;
    const char *folder; /* NULL if names are paths */
    bool has_complained;
} folder_sink;

folder_sink folder_sink_at(const char *folder);
/* Says why a report failed, unless a write has done so already. False. */
bool folder_sink_failed(const folder_sink *sink, const caption_error *error);

#endif
