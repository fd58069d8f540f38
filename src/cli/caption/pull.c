#include "cli/caption/pull.h"

#include "cli/common/flags.h"
#include "platform/streams.h"

#include <string.h>

enum { NO_STAGE = -1, LINES_IN_A_LOG = 10, LINES_ON_A_TERMINAL = 1000 };

typedef struct {
    const char *name;
    bool is_live;
    int stage;
    bool has_named_source;
    uint64_t part; /* of the download, when it was last shown */
} display;

static void describe_offer(const caption_offer *offer, void *argument) {
    display *display = argument;
    if (display->has_named_source || strcmp(offer->name, display->name) != 0)
        return;
    display->has_named_source = true;
    complain(display->name, "downloading %.0f MB from %s (%s)", (double)offer->download_bytes / 1e6,
             offer->source, offer->licence);
}

static void clear_line(const display *display) {
    if (display->is_live)
        fputs("\r\033[K", stderr);
}

static void show_bytes(display *display, const caption_pull_progress *progress) {
    uint64_t parts = display->is_live ? LINES_ON_A_TERMINAL : LINES_IN_A_LOG;
    uint64_t part = progress->bytes * parts / progress->total_bytes;
    if (part == display->part)
        return;
    display->part = part;
    clear_line(display);
    fprintf(stderr, "%s: %s: %.0f of %.0f MB, %.0f%%%s", program_name, display->name,
            (double)progress->bytes / 1e6, (double)progress->total_bytes / 1e6,
            100.0 * (double)part / (double)parts, display->is_live ? "" : "\n");
    fflush(stderr);
}

static bool show(const caption_pull_progress *progress, void *argument) {
    static const char *const STAGES[] = {[CAPTION_PULL_WAITING] = "waiting for another pull",
                                         [CAPTION_PULL_CHECKING] = "checking the SHA-256",
                                         [CAPTION_PULL_CONVERTING] = "converting to int8"};
    display *display = argument;
    if ((int)progress->stage != display->stage) {
        display->stage = (int)progress->stage;
        clear_line(display);
        if (progress->stage == CAPTION_PULL_DOWNLOADING)
            caption_list_offers(describe_offer, display);
        else
            complain(display->name, "%s", STAGES[progress->stage]);
    }
    if (progress->stage == CAPTION_PULL_DOWNLOADING)
        show_bytes(display, progress);
    return true;
}

int pull_model(const char *name, const char *folder, bool quiet) {
    display display = {name, !quiet && is_terminal(stderr), .stage = NO_STAGE};
    caption_error error;
    caption_status status = caption_pull(name, folder, quiet ? NULL : show, &display, &error);
    clear_line(&display);
    if (status == CAPTION_BAD_OPTION) {
        complain(name, "%s; see caption --list-models", error.message);
        return EXIT_BAD_USAGE;
    }
    if (status != CAPTION_OK) {
        complain(name, "%s", error.message);
        return EXIT_SOME_FAILED;
    }
    bool is_default = strcmp(name, caption_default_model()) == 0;
    if (!quiet)
        complain(name, "is installed%s", is_default ? ", and is the default" : "");
    return EXIT_SUCCESS;
}
