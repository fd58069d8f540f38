#include "cli/caption/streaming.h"

#include "platform/process.h"
#include "platform/streams.h"

static bool has_streamed;

static bool show_piece(const char *piece, void *data) {
    (void)data;
    print_escaped(stdout, piece);
    fflush(stdout);
    has_streamed = true;
    return !caught_interruption();
}

void stream_if_watched(caption_options *options, const arguments *a, const inputs *inputs) {
    bool is_bare = !a->output && a->format == FORMAT_TEXT && inputs->is_one_photo && !a->resume;
    bool is_changed_later = a->record.raw || a->record.language || a->min_confidence > 0;
    bool adds_lines =
        settings_changes(&a->settings, "explain") || settings_changes(&a->settings, "read");
    if (is_bare && !a->videos && !is_changed_later && !a->tags && !adds_lines &&
        is_terminal(stdout))
        caption_options_set_listener(options, show_piece, NULL);
}

bool end_streamed_line(void) {
    if (!has_streamed)
        return false;
    putchar('\n');
    has_streamed = false;
    return true;
}
