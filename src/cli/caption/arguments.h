#ifndef ARGUMENTS_H
#define ARGUMENTS_H

#include "cli/common/flags.h"
#include "report/settings.h"
#include "report/sidecar.h"
#include "report/table.h"

typedef struct {
    char **paths;
    int path_count;
    const char *files_from;
    bool nul_separated, features, videos;
    int shard, shard_count; /* from 1 */

    const char *model;
    int threads;
    settings settings;            /* the flags that are the library's options */
    char *lists[MOST_SETTINGS];   /* for those that may come several times, their values joined */
    bool switches[MOST_SETTINGS]; /* for those that take no value */

    const char *output; /* NULL for stdout */
    table_format format;
    record_style record;
    const char *heatmaps, *html, *saved_features;
    int heatmap_size;
    bool fills_index;
    const char *index_file; /* NULL for the one in the cache */

    bool text_sidecars, xmp_sidecars, short_xmp_names;
    const char *sidecar_extension; /* without its dot */
    const char *sidecar_folder;
    sidecar_style sidecar;
    double min_confidence, min_tag;

    bool tags, resume, quiet, list_models, undo, dry_run, check;
    const char *pull, *pull_folder;
} arguments;

/* Returns what read_flags does. The caller calls arguments_free in any case. */
int parse_arguments(int argc, char **argv, arguments *parsed);
void arguments_free(arguments *parsed);
/* Whether --beam or --top was given, and the beam that follows from them. */
bool beam_is_chosen(const arguments *parsed);
int beam_of(const arguments *parsed);
/* Whether the flags ask for what only a language model can do. */
bool asks_for_language_model(const arguments *parsed);

#endif
