#ifndef ARGUMENTS_H
#define ARGUMENTS_H

#include "cli/common/flags.h"
#include "report/sidecar.h"
#include "report/table.h"

typedef struct {
    char **paths;
    int path_count;
    const char *files_from;
    bool nul_separated, features;
    int shard, shard_count; /* from 1 */

    const char *model;
    int threads, beam, min_words, max_words;
    bool beam_is_chosen;
    const char *prompt, *explain, *region, *question;
    caption_style style;
    int tiles;
    char *banned; /* every --ban, joined */
    float region_edges[4];

    const char *output; /* NULL for stdout */
    table_format format;
    record_style record;
    const char *heatmaps, *html, *saved_features;
    int heatmap_size;

    bool text_sidecars, xmp_sidecars;
    const char *sidecar_extension; /* without its dot */
    const char *sidecar_folder;
    sidecar_style sidecar;
    double min_confidence;

    bool tags, resume, quiet, list_models, undo, dry_run;
    const char *pull, *pull_folder;
} arguments;

/* Returns what read_flags does. The caller frees `banned` in any case. */
int parse_arguments(int argc, char **argv, arguments *parsed);

#endif
