/* Does the chores that a scan finds, a few at a time on each thread. */
#include "catalogue/scan.h"
#include "catalogue/video.h"
#include "platform/files.h"

#include <pthread.h>
#include <string.h>

enum { BATCH = 4 };

typedef struct {
    caption_index *index;
    listings *listings;
    caption_index_listener *listener;
    void *listener_data;
    int worker_count;

    pthread_mutex_t lock; /* of everything below */
    chores chores;
    size_t claimed, done;
    caption_error failure;
} refresh;

typedef struct {
    refresh *refresh;
    int threads;
    caption_context *context; /* made on first need */
    pthread_t thread;
    bool has_thread;
} worker;

typedef struct {
    const chore *chore;
    file_state file;
    bool needs_model;
    caption_image *image;
    sighting sighting;
    caption_error failure, sidecar_failure;
} task;

static task task_for(const refresh *self, const chore *chore) {
    task task = {chore, .file = {chore->key, chore->stamp, chore->sidecars,
                                 .modified = chore->modified, .is_video = chore->is_video}};
    if (chore->failure)
        error_set(&task.failure, CAPTION_BAD_INPUT, "%s", failure_text(chore->failure));
    else if (chore->id || digest_of(chore->key, &task.file.digest, &task.failure))
        own_words_read(&task.file.words, chore->key, self->listings, &task.sidecar_failure);
    return task;
}

static void task_free(task *task) {
    own_words_free(&task->file.words);
    caption_image_free(task->image);
    sighting_free(&task->sighting);
}

static bool store_known(caption_index *index, task *tasks, int count, caption_error *error) {
    db_begin(index->db, DB_WRITE);
    for (task *task = tasks; task < tasks + count; task++)
        if (task->chore->id)
            store_own_words(index, task->chore->id, &task->file.words, task->file.sidecars);
        else if (task->failure.status == CAPTION_OK)
            task->needs_model = !store_recognise(index, &task->file);
    return db_finish(index->db, error);
}

static void take_result(const caption_index *index, task *task, const caption_result *result,
                        const described_video *video) {
    const record_style style = {0};
    cJSON *record = record_new(task->file.key, result, &style);
    if (video)
        record_add_scenes(record, video, NULL, &style);
    task->sighting = sighting_new(task->file.key, record, result, video, index->width);
    cJSON_Delete(record);
}

static void look_at_video(const caption_index *index, caption_context *context, task *task) {
    described_video *video =
        video_describe(task->file.key, context, index->options, &task->failure);
    if (video)
        take_result(index, task, video->scenes[video->main].result, video);
    described_video_free(video);
}

static void look_at(const caption_index *index, caption_context *context, task *tasks, int count) {
    caption_job jobs[BATCH];
    task *owners[BATCH];
    int job_count = 0, side = caption_options_input_side(index->options);
    for (task *task = tasks; task < tasks + count; task++) {
        if (task->needs_model && task->file.is_video)
            look_at_video(index, context, task);
        else if (task->needs_model)
            task->image = caption_image_open(task->file.key, side, &task->failure);
        if (!task->image)
            continue;
        owners[job_count] = task;
        jobs[job_count++] = (caption_job){task->image, .options = index->options};
    }
    caption_describe_batch(context, jobs, job_count);
    for (int i = 0; i < job_count; i++) {
        owners[i]->failure = jobs[i].error;
        if (jobs[i].result)
            take_result(index, owners[i], jobs[i].result, NULL);
        caption_result_free(jobs[i].result);
    }
}

/* Only the file's own fault is stored. A missing library may be there the next time. */
static bool store_new(caption_index *index, const task *tasks, int count, caption_error *error) {
    db_begin(index->db, DB_WRITE);
    for (const task *task = tasks; task < tasks + count; task++)
        if (task->sighting.record)
            store_add(index, &task->file, &task->sighting);
        else if (task->needs_model && task->failure.status == CAPTION_BAD_INPUT)
            store_failure(index, &task->file);
    return db_finish(index->db, error);
}

static bool do_tasks(worker *worker, task *tasks, int count, caption_error *error) {
    caption_index *index = worker->refresh->index;
    if (!store_known(index, tasks, count, error))
        return false;
    bool needs_model = false;
    for (int i = 0; i < count; i++)
        needs_model |= tasks[i].needs_model;
    if (!needs_model)
        return true;
    if (!worker->context)
        worker->context = caption_context_new(index->model, worker->threads, error);
    if (!worker->context)
        return false;
    look_at(index, worker->context, tasks, count);
    return store_new(index, tasks, count, error);
}

static void announce(refresh *self, const task *task) {
    if (task->failure.status == CAPTION_BAD_MODEL && self->failure.status == CAPTION_OK)
        self->failure = task->failure;
    if (self->failure.status != CAPTION_OK || !self->listener)
        return;
    SCOPED char *path = shown_path(self->index, task->file.key);
    caption_index_progress progress = {++self->done, self->chores.count, path, NULL};
    if (task->failure.status != CAPTION_OK)
        progress.failure = task->failure.message;
    else if (task->sidecar_failure.status != CAPTION_OK)
        progress.failure = task->sidecar_failure.message;
    if (!self->listener(&progress, self->listener_data))
        error_set(&self->failure, CAPTION_STOPPED, "the listener stopped it");
}

/* Batches shrink towards the end, so that the threads finish together. */
static int claim(refresh *self, const chore **first) {
    pthread_mutex_lock(&self->lock);
    size_t left = self->failure.status == CAPTION_OK ? self->chores.count - self->claimed : 0;
    size_t count = MIN(left, MAX(1, MIN(BATCH, left / self->worker_count / 2)));
    *first = self->chores.all + self->claimed;
    self->claimed += count;
    pthread_mutex_unlock(&self->lock);
    return (int)count;
}

static void *work(void *argument) {
    worker *worker = argument;
    refresh *self = worker->refresh;
    for (;;) {
        const chore *first;
        int count = claim(self, &first);
        if (count == 0)
            return NULL;
        task tasks[BATCH];
        for (int i = 0; i < count; i++)
            tasks[i] = task_for(self, first + i);
        caption_error failure;
        bool is_done = do_tasks(worker, tasks, count, &failure);
        pthread_mutex_lock(&self->lock);
        if (!is_done)
            self->failure = failure;
        for (int i = 0; i < count; i++) {
            announce(self, &tasks[i]);
            task_free(&tasks[i]);
        }
        pthread_mutex_unlock(&self->lock);
    }
}

static void run_workers(refresh *self) {
    int threads = self->index->threads;
    int count = self->worker_count = (int)MIN((size_t)threads, self->chores.count);
    SCOPED worker *workers = must(calloc(count, sizeof *workers));
    for (int i = 0; i < count; i++)
        workers[i] = (worker){self, .threads = (threads + i) / count};
    for (int i = 1; i < count; i++)
        workers[i].has_thread = pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0;
    work(&workers[0]);
    for (int i = 0; i < count; i++) {
        if (workers[i].has_thread)
            pthread_join(workers[i].thread, NULL);
        caption_context_free(workers[i].context);
    }
}

static bool can_do(const chores *chores, caption_error *error) {
    for (size_t i = 0; i < chores->count; i++)
        if (chores->all[i].is_video && !chores->all[i].id)
            return can_read_videos(error);
    return true;
}

caption_status caption_index_refresh(caption_index *index, caption_index_listener *listener,
                                     void *data, caption_error *error) {
    refresh self = {index, listings_new(), listener, data, .lock = PTHREAD_MUTEX_INITIALIZER};
    bool is_scanned = scan(index, &self.chores, &self.failure);
    if (is_scanned && self.chores.count > 0 && can_do(&self.chores, &self.failure))
        run_workers(&self);
    if (self.failure.status == CAPTION_OK)
        store_forget_old(index, &self.failure);
    chores_free(&self.chores);
    listings_free(self.listings);
    return pass_on(&self.failure, error);
}
