#include "cli/caption/feed.h"

#include "cli/common/files.h"
#include "platform/files.h"
#include "platform/process.h"
#include "platform/streams.h"

#include <errno.h>
#include <string.h>

enum {
    READ_BYTES = 1 << 16,
    PAUSE_MILLISECONDS = 100,
    /* A writer that sends less than this at a time is no file being copied to us. */
    FLOOD_BYTES = 4096,
};

bool can_answer_as_fed(const arguments *a) {
    file_info info;
    if (!a->files_from || strcmp(a->files_from, "-") != 0)
        return false;
    if (!inspect_stream(stdin, &info) || info.is_regular)
        return false;
    bool writes_files = a->output || a->heatmaps || a->html || a->saved_features ||
                        a->text_sidecars || a->xmp_sidecars || a->resume || a->undo;
    return !writes_files && !a->check && a->shard_count == 1 && a->format != FORMAT_COCO;
}

static bool read_more(feed *feed) {
    if (feed->size + READ_BYTES > feed->room) {
        feed->room = 2 * feed->room + READ_BYTES;
        feed->bytes = must(realloc(feed->bytes, feed->room));
    }
    ptrdiff_t count = take_input(feed->bytes + feed->size, READ_BYTES);
    if (count < 0)
        return errno == EINTR || errno == EAGAIN || complain("-", "%s", failure_text(errno));
    feed->size += count;
    feed->is_open = count > 0;
    if (feed->size > LARGEST_INPUT)
        return complain("-", "is over the limit of 1 GiB");
    return true;
}

static char *cut_off(feed *feed, size_t size) {
    char *taken = must(calloc(size + 1, 1));
    if (size > 0) {
        memcpy(taken, feed->bytes, size);
        memmove(feed->bytes, feed->bytes + size, feed->size -= size);
    }
    return taken;
}

/* The first wait is for a pause, so that a list that is written all at once is read as a whole. */
char *feed_take(feed *feed, bool nul_separated, size_t *size) {
    int patience = feed->has_begun ? 0 : PAUSE_MILLISECONDS;
    feed->has_begun = feed->is_open = true;
    *size = 0;
    double deadline = 0;
    while (feed->is_open && !caught_interruption()) {
        size_t before = feed->size;
        if (*size > 0 && (seconds_now() > deadline || !input_is_ready(patience)))
            break;
        if (!input_is_ready(PAUSE_MILLISECONDS))
            continue;
        if (!read_more(feed))
            return NULL;
        size_t end = feed->size;
        while (end > before && feed->bytes[end - 1] != (nul_separated ? '\0' : '\n'))
            end--;
        if (*size == 0 || (patience && feed->size - before >= FLOOD_BYTES))
            deadline = seconds_now() + PAUSE_MILLISECONDS / 1e3;
        if (end > before)
            *size = end;
    }
    if (!feed->is_open)
        *size = feed->size;
    return cut_off(feed, *size);
}
