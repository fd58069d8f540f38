#include "cli/caption/run.h"

#include "cli/caption/doubts.h"
#include "cli/caption/outputs.h"
#include "platform/files.h"
#include "platform/process.h"

#include <errno.h>
#include <pthread.h>

/* Records that may wait behind one slow photo. This is what keeps memory flat. */
enum { WAITING_A_WORKER = 16 * BATCH_PHOTOS };

typedef struct worker worker;

typedef struct {
    batch_setup setup;
    inputs *inputs;
    worker *workers;
    int worker_count;

    pthread_mutex_t lock; /* of everything below */
    pthread_cond_t room_made;
    journal journal;
    outputs outputs;
    progress progress;
    size_t next_to_claim, next_to_write, window;
    cJSON **waiting; /* [window], by an input's index */
    bool stopped;
} schedule;

struct worker {
    schedule *schedule;
    caption_context *context, *translating;
    int threads;
    pthread_t thread;
    bool has_thread;
};

/* Batches shrink towards the end, so that the threads finish together. */
static int claim(schedule *s, size_t *first) {
    while (!s->stopped && s->next_to_claim + BATCH_PHOTOS > s->next_to_write + s->window)
        pthread_cond_wait(&s->room_made, &s->lock);
    size_t left = s->inputs->end - s->next_to_claim;
    if (s->stopped || caught_interruption() || left == 0)
        return 0;
    size_t count = MAX(1, MIN(BATCH_PHOTOS, left / s->worker_count / 2));
    *first = s->next_to_claim;
    s->next_to_claim += count;
    return (int)count;
}

static bool is_passed_over(const input *input, const cJSON *record) {
    return input->is_optional && input->is_walked && !json_text(record, "caption");
}

static void accept_outcome(schedule *s, size_t index, outcome outcome) {
    bool failed = json_text(outcome.record, "caption") == NULL;
    s->progress.reused += outcome.is_reused;
    if (is_passed_over(&s->inputs->all[index], outcome.record))
        s->progress.unreadable++;
    else
        s->progress.failed += failed;
    s->progress.captioned += !outcome.is_reused && !failed;
    s->progress.failed_writes += outcome.write_failed;
    if (!outcome.is_reused)
        s->stopped |= !journal_append(&s->journal, outcome.record);
    s->waiting[index % s->window] = outcome.record;
}

static void write_ready(schedule *s) {
    while (!s->stopped) {
        cJSON **slot = &s->waiting[s->next_to_write % s->window];
        if (!*slot)
            break;
        const input *input = &s->inputs->all[s->next_to_write++];
        bool is_skipped = is_passed_over(input, *slot);
        if (!json_text(*slot, "caption"))
            complain(input->path, "%s%s", is_skipped ? "is skipped: " : "",
                     json_text(*slot, "error"));
        if (!is_skipped)
            s->stopped = !outputs_add(&s->outputs, *slot, input);
        cJSON_Delete(*slot);
        *slot = NULL;
    }
    progress_draw(&s->progress);
    pthread_cond_broadcast(&s->room_made);
}

static void *work(void *argument) {
    const worker *worker = argument;
    schedule *s = worker->schedule;
    size_t first;
    caption_image_set_threads(worker->threads);
    pthread_mutex_lock(&s->lock);
    while (true) {
        int count = claim(s, &first);
        if (count == 0)
            break;
        outcome outcomes[BATCH_PHOTOS];
        pthread_mutex_unlock(&s->lock);
        caption_batch(&s->setup, worker->context, worker->translating, s->inputs->all + first,
                      count, outcomes);
        pthread_mutex_lock(&s->lock);
        for (int i = 0; i < count; i++)
            accept_outcome(s, first + i, outcomes[i]);
        write_ready(s);
    }
    pthread_mutex_unlock(&s->lock);
    return NULL;
}

/* Photos of earlier runs that this one does not name stay in the output while they exist. */
static void carry_over(schedule *s) {
    for (size_t i = 0; i < s->journal.count && !s->stopped; i++) {
        const journal_entry *entry = &s->journal.entries[i];
        if (entry->is_input)
            continue;
        bool is_gone = !file_exists(entry->absolute) && errno == ENOENT;
        cJSON *record = is_gone ? NULL : journal_read(&s->journal, entry);
        s->progress.gone += is_gone;
        s->progress.carried += json_text(record, "caption") != NULL;
        if (json_text(record, "caption")) {
            rebase_record(record, entry->absolute);
            s->stopped = !outputs_add(&s->outputs, record, NULL);
        }
        cJSON_Delete(record);
    }
}

static void free_workers(schedule *s) {
    for (int i = 0; i < s->worker_count; i++) {
        caption_context_free(s->workers[i].context);
        caption_context_free(s->workers[i].translating);
    }
    free(s->workers);
}

/* One photo gets every thread, and many get one each. Returns an exit status. */
static int make_workers(schedule *s) {
    const arguments *a = s->setup.arguments;
    int threads = a->threads > 0 ? a->threads : caption_available_cores();
    int count = (int)MAX(1, MIN((size_t)threads, s->inputs->end - s->inputs->first));
    if (count == s->worker_count)
        return EXIT_SUCCESS;
    free_workers(s);
    s->worker_count = count;
    s->workers = must(calloc(count, sizeof *s->workers));
    for (int i = 0; i < count; i++) {
        caption_error error;
        worker *worker = &s->workers[i];
        worker->schedule = s;
        worker->threads = (threads + i) / count;
        worker->context = caption_context_new(s->setup.model, worker->threads, &error);
        if (worker->context && s->setup.translator)
            worker->translating = caption_context_new(s->setup.translator, 1, &error);
        if (!worker->context || (s->setup.translator && !worker->translating)) {
            complain(NULL, "%s", error.message);
            return error.status == CAPTION_BAD_OPTION ? EXIT_BAD_USAGE : EXIT_SOME_FAILED;
        }
    }
    return EXIT_SUCCESS;
}

static void run_workers(schedule *s) {
    worker *workers = s->workers;
    s->progress.total += s->inputs->end - s->inputs->first;
    s->next_to_claim = s->next_to_write = s->inputs->first;
    s->window = (size_t)WAITING_A_WORKER * s->worker_count;
    s->waiting = must(calloc(s->window, sizeof(cJSON *)));
    for (int i = 1; i < s->worker_count; i++)
        workers[i].has_thread = pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0;
    work(&workers[0]);
    for (int i = 1; i < s->worker_count; i++)
        if (workers[i].has_thread)
            pthread_join(workers[i].thread, NULL);
    for (size_t i = 0; i < s->window; i++)
        cJSON_Delete(s->waiting[i]);
    free(s->waiting);
}

/* Returns how many more inputs there were. */
static size_t follow_feed(schedule *s) {
    size_t count = 0;
    while (s->inputs->feed.is_open && !s->stopped && !caught_interruption()) {
        progress_clear(&s->progress);
        s->stopped =
            !inputs_refill(s->inputs, s->setup.arguments) || make_workers(s) != EXIT_SUCCESS;
        if (!s->stopped)
            run_workers(s);
        count += s->inputs->count;
    }
    return count;
}

static int caption_all(schedule *s) {
    const arguments *a = s->setup.arguments;
    progress *progress = &s->progress;
    progress_start(progress, !a->quiet && !s->inputs->is_one_photo);
    catch_interruptions();
    if (!outputs_open(&s->outputs, a, s->inputs, progress)) {
        outputs_close(&s->outputs, false, &s->journal);
        return EXIT_SOME_FAILED;
    }
    carry_over(s);
    run_workers(s);
    size_t input_count = s->inputs->count;
    input_count += follow_feed(s);
    progress->skipped = s->inputs->skipped;
    progress_clear(progress);

    bool complete = !s->stopped && !caught_interruption();
    bool has_photos = progress->unreadable < input_count;
    bool written = outputs_close(&s->outputs, complete && has_photos, &s->journal);
    if (!a->quiet && (!s->inputs->is_one_photo || progress->kept_sidecars || progress->held_back))
        progress_summarise(progress);
    if (!a->quiet)
        suggest_better_model(progress);
    if (!complete && s->journal.stream)
        complain(NULL, "stopped early; any earlier output is intact, and --resume continues");
    bool all_done = complete && written && !progress->failed && !progress->failed_writes;
    return all_done && has_photos && !s->inputs->has_empty_folder ? EXIT_SUCCESS : EXIT_SOME_FAILED;
}

/* A mistyped or unmounted folder must not cost the results that are already there. */
static bool has_work(const arguments *a, const inputs *inputs) {
    if (inputs->feed.is_open)
        return true;
    if (inputs->count == 0 && !a->output) {
        table empty = {.format = a->format, .stream = stdout};
        table_begin(&empty);
        table_end(&empty);
    }
    bool has_results = a->html || (a->output && output_is_file(a) && file_exists(a->output));
    if (inputs->count > 0 && !inputs->any_exists && has_results)
        return complain(inputs->all[0].path, "No such file or directory; no output was changed");
    return inputs->count > 0;
}

int run(batch_setup setup, inputs *inputs) {
    schedule s = {setup, inputs, .lock = PTHREAD_MUTEX_INITIALIZER,
                  .room_made = PTHREAD_COND_INITIALIZER};
    s.setup.journal = &s.journal;
    if (!has_work(setup.arguments, inputs))
        return EXIT_SOME_FAILED;
    int status = make_workers(&s);
    if (status == EXIT_SUCCESS)
        status = resume_open(&s.journal, setup.arguments, setup.model, setup.translator, inputs);
    if (status == EXIT_SUCCESS)
        status = caption_all(&s);
    journal_close(&s.journal);
    free_workers(&s);
    return status;
}
