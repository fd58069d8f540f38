#include "cli/caption/progress.h"

#include "cli/common/program.h"
#include "platform/process.h"
#include "platform/streams.h"

static const double REDRAW_SECONDS = 0.2;

void progress_start(progress *progress, bool wanted) {
    progress->is_live = wanted && is_terminal(stderr);
    progress->started = seconds_now();
}

void progress_draw(progress *progress) {
    if (!progress->is_live || progress->captioned == 0 ||
        seconds_now() - progress->drawn < REDRAW_SECONDS)
        return;
    progress->drawn = seconds_now();
    size_t done = progress->captioned + progress->reused + progress->failed + progress->unreadable;
    double rate = (double)progress->captioned / (progress->drawn - progress->started);
    draw_progress_line(done, progress->total, rate);
}

void progress_clear(progress *progress) {
    if (progress->drawn == 0)
        return;
    clear_progress_line();
    progress->drawn = 0;
}

void progress_summarise(const progress *progress) {
    const struct {
        size_t count;
        const char *what;
    } parts[] = {
        {progress->reused + progress->carried, "already done"},
        {progress->failed, "failed"},
        {progress->failed_writes, "not fully written"},
        {progress->skipped, "skipped as not photos"},
        {progress->unreadable, "skipped as unreadable"},
        {progress->gone, "dropped as no longer there"},
        {progress->kept_sidecars, "existing sidecars kept (see --overwrite)"},
        {progress->blank, "blank"},
        {progress->mismatched, "mismatched"},
        {progress->unfamiliar, "unfamiliar"},
        {progress->held_back, "held back as doubtful"},
    };
    fprintf(stderr, "caption: %zu captioned in %.1f s", progress->captioned,
            seconds_now() - progress->started);
    for (int i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].count > 0)
            fprintf(stderr, ", %zu %s", parts[i].count, parts[i].what);
    fputc('\n', stderr);
    fflush(stderr);
}
