/* The list of what a run captions, and the names of what it writes for each. */
#ifndef INPUTS_H
#define INPUTS_H

#include "cli/caption/feed.h"

typedef struct {
    char *path;     /* as walked from the argument */
    char *absolute; /* unique within a run */
    char *name;     /* under an output folder: the path below the folder that holds all inputs */
    char *among_sidecars; /* that name under --sidecar-dir, or NULL */
    int failure;          /* an errno from the walk, or 0 */
    bool is_optional;     /* of a kind that gives way to a photo of the same name; see walk.h */
    bool is_walked;
    bool shares_stem, shares_number;
} input;

typedef struct inputs {
    input *all;
    size_t count, room;
    size_t first, end; /* this shard's share */
    size_t skipped;
    char *home; /* the folder that the first input's name starts from */
    bool is_one_photo, any_exists, has_empty_folder;
    feed feed; /* while it is open, more inputs may follow these */
} inputs;

/* False, with a complaint, if the list of files cannot be read. */
bool inputs_collect(inputs *inputs, const arguments *arguments);
/* Replaces the inputs with those that the feed names next. */
bool inputs_refill(inputs *inputs, const arguments *arguments);
void inputs_free(inputs *inputs);
bool is_stdin(const input *input);

#endif
