/* A run's finished records, appended as they come, so that another run can resume from them.
 * It is JSON Lines. A header gives the settings of the records after it, a run says which folder
 * its paths start from, and a finished run notes its output. */
#ifndef JOURNAL_H
#define JOURNAL_H

#include "report/record.h"

typedef struct {
    char *absolute; /* the photo's path */
    int64_t offset;
    size_t length;
    bool is_input; /* of this run, in whichever shard */
} journal_entry;

typedef struct journal {
    char *path;
    FILE *stream;
    bool is_read_only;
    journal_entry *entries; /* each photo's last record from earlier runs, sorted by path */
    size_t count;
    int64_t fresh_start; /* where a run that does not resume began, after what others left */
    char *output_stamp;  /* of the last output that a run finished, or NULL */
} journal;

/* Without `resume`, earlier records are passed over, but stay until journal_drop_earlier. Returns
 * an exit status, with a complaint unless it is 0. */
int journal_open(journal *journal, const char *path, const cJSON *settings, bool resume);
/* The same for a dry run: nothing is made, locked or appended. */
int journal_open_to_read(journal *journal, const char *path, const cJSON *settings);
/* For a run that has replaced all the earlier ones' output. */
bool journal_drop_earlier(journal *journal);
/* The last header of the journal at `path`, or NULL. */
cJSON *journal_header(const char *path);
void journal_close(journal *journal);
bool journal_append(journal *journal, const cJSON *line);
bool journal_note_output(journal *journal, const char *output);
journal_entry *journal_find(const journal *journal, const char *absolute);
/* Safe beside appends and other reads. NULL if the line can no longer be read. */
cJSON *journal_read(const journal *journal, const journal_entry *entry);

/* A file's size and time of change, or NULL if it has none. */
char *file_stamp(const char *path);
bool stamps_agree(const char *one, const char *other);

#endif
