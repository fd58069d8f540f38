#ifndef FIND_REQUEST_H
#define FIND_REQUEST_H

#include "cli/common/flags.h"

typedef struct {
    const char *model;
    caption_index_setup setup;
    caption_query query;
    const char *heatmaps;
    int heatmap_size;
    bool json, nul_separated, skips_rescan, quiet;
} request;

/* Returns what read_flags does. */
int read_request(int argc, char **argv, request *request);

#endif
