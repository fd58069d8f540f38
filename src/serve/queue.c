#include "serve/queue.h"

typedef struct {
    queue *queue;
    pthread_t thread;
    caption_context **contexts; /* [models], each made on first need */
} worker;

struct queue {
    catalogue *catalogue;
    int threads, most_waiting;
    worker *workers;
    int worker_count;
    caption_context **wide_contexts; /* [models], with every thread, for a job that is alone */

    pthread_mutex_t lock; /* of the rest */
    pthread_cond_t has_work;
    job *first;
    int waiting, busy_workers;
    bool is_closed;
};

static const refusal STOPPING = {503, "the server is stopping"};

static job *take(queue *queue, job **link) {
    job *taken = *link;
    *link = taken->next;
    queue->waiting--;
    return taken;
}

/* A batch ends together, so a job that may be long, such as a paragraph, goes alone. */
static bool can_share_a_batch(const job *job) {
    return !settings_change_any(&job->request->settings);
}

/* The oldest job, and others like it; but no more than leaves each worker as many. */
static int take_batch(queue *queue, job *batch[MOST_BATCHED]) {
    int most = MIN(MOST_BATCHED, divide_up(queue->waiting, queue->threads)), count = 1;
    batch[0] = take(queue, &queue->first);
    if (!can_share_a_batch(batch[0]))
        return 1;
    for (job **link = &queue->first; *link && count < most;) {
        if ((*link)->model == batch[0]->model && can_share_a_batch(*link))
            batch[count++] = take(queue, link);
        else
            link = &(*link)->next;
    }
    return count;
}

static void run_batch(worker *worker, job *const *batch, int count, bool is_alone) {
    queue *queue = worker->queue;
    const served_model *model = batch[0]->model;
    caption_context **contexts = is_alone ? queue->wide_contexts : worker->contexts;
    caption_context **context = &contexts[model - queue->catalogue->models];
    caption_error error = {0};
    int threads = is_alone ? queue->threads : 1;
    caption_image_set_threads(threads);
    if (!*context)
        *context = caption_context_new(model->model, threads, &error);
    if (*context) {
        run_jobs(*context, batch, count);
        return;
    }
    refusal failure;
    refuse_for(&failure, &error);
    for (int i = 0; i < count; i++)
        job_finish(batch[i], NULL, &failure);
}

static void *work(void *argument) {
    worker *worker = argument;
    queue *queue = worker->queue;
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_closed) {
        if (!queue->first) {
            pthread_cond_wait(&queue->has_work, &queue->lock);
            continue;
        }
        job *batch[MOST_BATCHED];
        int count = take_batch(queue, batch);
        bool is_alone = queue->threads > 1 && queue->busy_workers == 0 && queue->waiting == 0;
        queue->busy_workers++;
        pthread_mutex_unlock(&queue->lock);
        run_batch(worker, batch, count, is_alone);
        pthread_mutex_lock(&queue->lock);
        queue->busy_workers--;
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

static caption_context **new_contexts(const queue *queue) {
    return must(calloc(queue->catalogue->count, sizeof(caption_context *)));
}

static void free_contexts(const queue *queue, caption_context **contexts) {
    for (int i = 0; contexts && i < queue->catalogue->count; i++)
        caption_context_free(contexts[i]);
    free(contexts);
}

static bool start_workers(queue *queue, caption_error *error) {
    queue->wide_contexts = new_contexts(queue);
    queue->workers = must(calloc(queue->threads, sizeof *queue->workers));
    for (; queue->worker_count < queue->threads; queue->worker_count++) {
        worker *worker = &queue->workers[queue->worker_count];
        worker->queue = queue;
        worker->contexts = new_contexts(queue);
        if (pthread_create(&worker->thread, NULL, work, worker) != 0)
            return FAIL(error, CAPTION_NO_MEMORY, "the system refuses %d threads", queue->threads);
    }
    /* Now, so that what is wrong with the machine is told at the start. */
    caption_context **first = queue->threads > 1 ? queue->wide_contexts : queue->workers->contexts;
    *first = caption_context_new(queue->catalogue->models[0].model, queue->threads, error);
    return *first != NULL;
}

queue *queue_new(catalogue *catalogue, int threads, int most_waiting, caption_error *error) {
    queue *queue = must(malloc(sizeof *queue));
    *queue = (struct queue){catalogue, threads, most_waiting, .lock = PTHREAD_MUTEX_INITIALIZER,
                            .has_work = PTHREAD_COND_INITIALIZER};
    if (start_workers(queue, error))
        return queue;
    queue_close(queue);
    queue_free(queue);
    return NULL;
}

static bool check_room(const queue *queue, refusal *refusal) {
    if (queue->is_closed) {
        *refusal = STOPPING;
        return false;
    }
    int idle_workers = queue->threads - queue->busy_workers;
    if (queue->waiting >= queue->most_waiting + idle_workers)
        return refuse(refusal, 429, "%d requests are waiting already; try again shortly",
                      queue->most_waiting);
    return true;
}

bool queue_has_room(queue *queue, refusal *refusal) {
    pthread_mutex_lock(&queue->lock);
    bool has_room = check_room(queue, refusal);
    pthread_mutex_unlock(&queue->lock);
    return has_room;
}

/* Where the job is linked from, or else the queue's end. */
static job **link_to(queue *queue, const job *wanted) {
    job **link = &queue->first;
    while (*link && *link != wanted)
        link = &(*link)->next;
    return link;
}

bool queue_add(queue *queue, job *job, refusal *refusal) {
    pthread_mutex_lock(&queue->lock);
    bool has_room = check_room(queue, refusal);
    if (has_room) {
        *link_to(queue, NULL) = job;
        queue->waiting++;
        pthread_cond_signal(&queue->has_work);
    }
    pthread_mutex_unlock(&queue->lock);
    return has_room;
}

void queue_withdraw(queue *queue, job *job, const refusal *reason) {
    pthread_mutex_lock(&queue->lock);
    struct job **link = link_to(queue, job);
    if (*link)
        job_finish(take(queue, link), NULL, reason);
    pthread_mutex_unlock(&queue->lock);
}

void queue_close(queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->is_closed = true;
    while (queue->first)
        job_finish(take(queue, &queue->first), NULL, &STOPPING);
    pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    for (int i = 0; i < queue->worker_count; i++)
        pthread_join(queue->workers[i].thread, NULL);
}

void queue_free(queue *queue) {
    for (int i = 0; i < queue->threads; i++)
        free_contexts(queue, queue->workers[i].contexts);
    free_contexts(queue, queue->wide_contexts);
    free(queue->workers);
    free(queue);
}
