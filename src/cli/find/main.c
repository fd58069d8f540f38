/* caption-find: brings the folders' index up to date, and searches it. Each few photos are
 * committed as they are done, so Ctrl-C needs no handler. */
#include "cli/find/results.h"
#include "platform/process.h"
#include "platform/streams.h"

/* As grep's. */
enum { EXIT_NOTHING_FOUND = 1, EXIT_TROUBLE = 2 };
/* Less work than this is over before anyone wonders. */
enum { WORTH_ANNOUNCING = 20 };
static const double REDRAW_SECONDS = 0.2;

typedef struct {
    bool quiet, is_live;
    double started, drawn;
} meter;

static bool show_progress(const caption_index_progress *progress, void *data) {
    meter *self = data;
    if (progress->done == 1 && progress->total >= WORTH_ANNOUNCING && !self->quiet)
        complain(NULL, "indexing %zu files; later searches do only what changed", progress->total);
    if (progress->failure)
        complain(progress->path, "%s", progress->failure);
    if (!self->is_live || seconds_now() - self->drawn < REDRAW_SECONDS)
        return true;
    self->drawn = seconds_now();
    double rate = (double)progress->done / (self->drawn - self->started);
    draw_progress_line(progress->done, progress->total, rate);
    return true;
}

static bool refresh(const request *r, caption_index *index) {
    meter meter = {r->quiet, !r->quiet && is_terminal(stderr), seconds_now(), 0};
    caption_error error;
    caption_status status = caption_index_refresh(index, show_progress, &meter, &error);
    if (meter.drawn > 0)
        clear_progress_line();
    return status == CAPTION_OK || complain(NULL, "%s", error.message);
}

static void explain_nothing(const request *r, caption_index *index) {
    caption_query closest = r->query;
    closest.min_score = 0;
    closest.limit = 1;
    caption_entries *entries = caption_index_find(index, &closest, NULL);
    const caption_entry *entry = entries ? caption_entries_at(entries, 0) : NULL;
    if (entry)
        complain(NULL,
                 "nothing matches well; the closest is %s, with a score of %.2f "
                 "(see --min-score)",
                 entry->path, entry->score);
    else if (closest.after || closest.before)
        complain(NULL, "no photo was taken between those dates");
    else if (r->skips_rescan)
        complain(NULL, "the index has no photos from there; leave out --no-rescan");
    else
        complain(NULL, "there are no photos to search");
    caption_entries_free(entries);
}

static int search(const request *r, const caption_model *model, caption_index *index) {
    caption_error error;
    caption_entries *entries = caption_index_find(index, &r->query, &error);
    if (!entries) {
        complain(NULL, "%s", error.message);
        return EXIT_TROUBLE;
    }
    bool is_found = caption_entries_at(entries, 0) != NULL;
    bool is_written = !r->heatmaps || draw_results(r, model, entries);
    is_written &= print_results(r, entries);
    caption_entries_free(entries);
    if (!is_found && !r->quiet)
        explain_nothing(r, index);
    if (!is_written)
        return EXIT_TROUBLE;
    return is_found ? EXIT_SUCCESS : EXIT_NOTHING_FOUND;
}

static int obey(const request *r) {
    caption_error error;
    caption_model *model = caption_model_open(r->model, &error);
    if (!model) {
        complain(r->model, "%s", error.message);
        return EXIT_TROUBLE;
    }
    int status = EXIT_TROUBLE;
    caption_index *index = caption_index_open(model, &r->setup, &error);
    if (!index)
        complain(NULL, "%s", error.message);
    else if (r->skips_rescan || refresh(r, index))
        status = search(r, model, index);
    caption_index_free(index);
    caption_model_free(model);
    return status;
}

int main(int argc, char **argv) {
    start_program("caption-find", _Exit, &argc, &argv);
    request request;
    int status = read_request(argc, argv, &request);
    return status == KEEP_GOING ? obey(&request) : status;
}
