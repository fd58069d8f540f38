/* Downloads from Hugging Face's hub, with the settings that its own client reads. This is the only
 * code that touches the network. */
#ifndef HUB_H
#define HUB_H

#include "base/base.h"

#include <stdio.h>

typedef struct {
    const char *repository, *revision, *name, *sha256;
    uint64_t bytes;
} hub_file;

typedef struct {
    caption_pull_listener *listener; /* may be NULL */
    void *data;
    uint64_t earlier_bytes, total_bytes; /* of the files before this one, and of them all */
} pull_observer;

/* False, with an error, if the listener wants to stop. */
bool pull_report(pull_observer observer, caption_pull_progress progress, caption_error *error);

/* Appends to `partial` what it still lacks. After a failure it holds what did arrive. */
bool hub_download(const hub_file *file, FILE *partial, pull_observer observer,
                  caption_error *error);

#define PULL_FAILED(error, ...) FAIL(error, CAPTION_PULL_FAILED, __VA_ARGS__)

#endif
