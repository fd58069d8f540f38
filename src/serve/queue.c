#include "serve/queue.h"

#include "platform/process.h"

#include <math.h>

enum { QUICK, LANGUAGE, LANE_COUNT };
enum { CACHE_BYTES = 256 * 1000 * 1000, PAUSE_MILLISECONDS = 2 };
/* A language model pauses for quick work. It earns a second of patience for each second that it
 * runs, and saves no more than this, so a stream of quick work takes at most half of its time. */
static const double MOST_PATIENCE = 2;

typedef struct lane lane;

typedef struct {
    queue *queue;
    lane *lane;
    pthread_t thread;
    caption_context **contexts; /* [models], each made on first need */
    job *batch[MOST_BATCHED];
    int batch_size;
    double patience, last_paced; /* in seconds */
} worker;

struct lane {
    worker *workers;
    int worker_count;
    caption_context **wide_contexts; /* [models], with every thread, for a job that is alone */
    pthread_cond_t has_work;
    job *first;
    int waiting;
    atomic_int busy_workers;
    bool is_ending; /* its workers leave once no job waits */
};

struct queue {
    catalogue *catalogue;
    int threads, most_waiting;
    caption_cache *cache;
    pthread_mutex_t lock; /* of the rest */
    lane lanes[LANE_COUNT];
    bool is_closed;
};

static const refusal STOPPING = {503, "the server is stopping"};

/* ---- Waiting. All of this is called with the lock held. ---- */

static lane *lane_of(queue *queue, const job *job) {
    return &queue->lanes[job->is_for_language_model ? LANGUAGE : QUICK];
}

/* Where the job is linked from, or else the lane's end. */
static job **link_to(lane *lane, const job *wanted) {
    job **link = &lane->first;
    while (*link && *link != wanted)
        link = &(*link)->next;
    return link;
}

static job *take(lane *lane, job **link) {
    job *taken = *link;
    *link = taken->next;
    taken->next = NULL;
    lane->waiting--;
    return taken;
}

/* The oldest job, and others like it; but no more than leaves each worker as many. */
static int take_batch(lane *lane, job *batch[MOST_BATCHED]) {
    int most = MIN(MOST_BATCHED, divide_up(lane->waiting, lane->worker_count)), count = 1;
    batch[0] = take(lane, &lane->first);
    if (!job_can_share_a_batch(batch[0]))
        return 1;
    for (job **link = &lane->first; *link && count < most;) {
        if ((*link)->model == batch[0]->model && job_can_share_a_batch(*link))
            batch[count++] = take(lane, link);
        else
            link = &(*link)->next;
    }
    return count;
}

static bool check_open(const queue *queue, refusal *refusal) {
    if (queue->is_closed)
        *refusal = STOPPING;
    return !queue->is_closed;
}

static bool check_room(const queue *queue, const lane *lane, refusal *refusal) {
    int idle_workers = queue->threads - lane->busy_workers;
    if (lane->waiting >= queue->most_waiting + idle_workers)
        return refuse(refusal, 429, "%d requests are waiting already; try again shortly",
                      queue->most_waiting);
    return true;
}

static bool join_lane(queue *queue, job *job, refusal *refusal) {
    lane *lane = lane_of(queue, job);
    if (!check_room(queue, lane, refusal))
        return false;
    *link_to(lane, NULL) = job;
    lane->waiting++;
    pthread_cond_signal(&lane->has_work);
    return true;
}

static void change_lane(queue *queue, job *job) {
    refusal failure = {400, "the client has left"};
    job->is_for_language_model = true;
    if (job->is_cancelled || !join_lane(queue, job, &failure))
        job_finish(job, NULL, &failure);
}

/* ---- Working ---- */

static bool is_abandoned(const worker *worker) {
    for (int i = 0; i < worker->batch_size; i++)
        if (!worker->batch[i]->is_cancelled)
            return false;
    return true;
}

/* Returns the threads that a language model may go on with. */
static int give_way(worker *worker) {
    const queue *queue = worker->queue;
    const atomic_int *quick_workers = &queue->lanes[QUICK].busy_workers;
    double now = seconds_now();
    double deadline = now + fmin(MOST_PATIENCE, worker->patience + now - worker->last_paced);
    while (*quick_workers > 0 && now < deadline && !is_abandoned(worker)) {
        pause_for(PAUSE_MILLISECONDS);
        now = seconds_now();
    }
    worker->patience = deadline - now;
    worker->last_paced = now;
    if (*quick_workers > 0)
        return 1;
    return MAX(1, queue->threads - (worker->lane->busy_workers - 1));
}

/* In the quick lane, a job that turns to a language model is stopped, and changes lanes. */
static int pace(bool is_language_model, void *data) {
    worker *worker = data;
    if (is_abandoned(worker))
        return 0;
    if (worker->lane == &worker->queue->lanes[LANGUAGE])
        return give_way(worker);
    return is_language_model ? 0 : worker->queue->threads;
}

/* Returns how many of the batch's first jobs are left unfinished. */
static int run_batch(worker *worker, bool is_alone) {
    queue *queue = worker->queue;
    const served_model *model = worker->batch[0]->model;
    caption_context **contexts = is_alone ? worker->lane->wide_contexts : worker->contexts;
    caption_context **context = &contexts[model - queue->catalogue->models];
    caption_error error = {0};
    int threads = is_alone ? queue->threads : 1;
    caption_image_set_threads(threads);
    if (!*context)
        *context = caption_context_new(model->model, threads, &error);
    if (*context) {
        caption_context_set_pacer(*context, pace, worker);
        caption_context_set_cache(*context, queue->cache);
        return run_jobs(*context, worker->batch, worker->batch_size);
    }
    refusal failure;
    refuse_for(&failure, &error);
    for (int i = 0; i < worker->batch_size; i++)
        job_finish(worker->batch[i], NULL, &failure);
    return 0;
}

static void *work(void *argument) {
    worker *worker = argument;
    queue *queue = worker->queue;
    lane *lane = worker->lane;
    pthread_mutex_lock(&queue->lock);
    while (lane->first || !lane->is_ending) {
        if (!lane->first) {
            pthread_cond_wait(&lane->has_work, &queue->lock);
            continue;
        }
        worker->batch_size = take_batch(lane, worker->batch);
        bool is_alone = queue->threads > 1 && lane->busy_workers == 0 && lane->waiting == 0;
        lane->busy_workers++;
        pthread_mutex_unlock(&queue->lock);
        int unfinished = run_batch(worker, is_alone);
        pthread_mutex_lock(&queue->lock);
        lane->busy_workers--;
        for (int i = 0; i < unfinished; i++)
            change_lane(queue, worker->batch[i]);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

/* ---- The queue's life ---- */

static caption_context **new_contexts(const queue *queue) {
    return must(calloc(queue->catalogue->count, sizeof(caption_context *)));
}

static void free_contexts(const queue *queue, caption_context **contexts) {
    for (int i = 0; contexts && i < queue->catalogue->count; i++)
        caption_context_free(contexts[i]);
    free(contexts);
}

static bool start_lane(queue *queue, lane *lane, caption_error *error) {
    lane->wide_contexts = new_contexts(queue);
    lane->workers = must(calloc(queue->threads, sizeof *lane->workers));
    for (; lane->worker_count < queue->threads; lane->worker_count++) {
        worker *own = &lane->workers[lane->worker_count];
        *own = (worker){queue, lane, .contexts = new_contexts(queue)};
        if (pthread_create(&own->thread, NULL, work, own) != 0)
            return FAIL(error, CAPTION_NO_MEMORY, "the system refuses %d threads", queue->threads);
    }
    return true;
}

static bool start(queue *queue, caption_error *error) {
    queue->cache = caption_cache_new(CACHE_BYTES, error);
    if (!queue->cache)
        return false;
    for (int i = 0; i < LANE_COUNT; i++)
        if (!start_lane(queue, &queue->lanes[i], error))
            return false;
    /* Now, so that what is wrong with the machine is told at the start. */
    const caption_model *model = queue->catalogue->models[0].model;
    lane *lane = &queue->lanes[caption_model_is_language_model(model) ? LANGUAGE : QUICK];
    caption_context **first = queue->threads > 1 ? lane->wide_contexts : lane->workers->contexts;
    *first = caption_context_new(model, queue->threads, error);
    return *first != NULL;
}

queue *queue_new(catalogue *catalogue, int threads, int most_waiting, caption_error *error) {
    queue *queue = must(malloc(sizeof *queue));
    *queue = (struct queue){catalogue, threads, most_waiting, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (int i = 0; i < LANE_COUNT; i++)
        pthread_cond_init(&queue->lanes[i].has_work, NULL);
    if (start(queue, error))
        return queue;
    queue_close(queue);
    queue_free(queue);
    return NULL;
}

bool queue_has_room(queue *queue, refusal *refusal) {
    pthread_mutex_lock(&queue->lock);
    bool has_room = check_open(queue, refusal) && check_room(queue, &queue->lanes[QUICK], refusal);
    pthread_mutex_unlock(&queue->lock);
    return has_room;
}

bool queue_add(queue *queue, job *job, refusal *refusal) {
    pthread_mutex_lock(&queue->lock);
    bool is_added = check_open(queue, refusal) && join_lane(queue, job, refusal);
    pthread_mutex_unlock(&queue->lock);
    return is_added;
}

void queue_withdraw(queue *queue, job *job, const refusal *reason) {
    pthread_mutex_lock(&queue->lock);
    lane *lane = lane_of(queue, job);
    struct job **link = link_to(lane, job);
    if (*link)
        job_finish(take(lane, link), NULL, reason);
    pthread_mutex_unlock(&queue->lock);
}

static void end_lane(queue *queue, lane *lane) {
    pthread_mutex_lock(&queue->lock);
    lane->is_ending = true;
    pthread_cond_broadcast(&lane->has_work);
    pthread_mutex_unlock(&queue->lock);
    for (int i = 0; i < lane->worker_count; i++)
        pthread_join(lane->workers[i].thread, NULL);
}

void queue_close(queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->is_closed = true;
    for (lane *lane = queue->lanes; lane < queue->lanes + LANE_COUNT; lane++)
        while (lane->first)
            job_finish(take(lane, &lane->first), NULL, &STOPPING);
    pthread_mutex_unlock(&queue->lock);
    end_lane(queue, &queue->lanes[QUICK]); /* first, since its jobs may yet change lanes */
    end_lane(queue, &queue->lanes[LANGUAGE]);
}

void queue_free(queue *queue) {
    for (lane *lane = queue->lanes; lane < queue->lanes + LANE_COUNT; lane++) {
        for (int i = 0; lane->workers && i < queue->threads; i++)
            free_contexts(queue, lane->workers[i].contexts);
        free_contexts(queue, lane->wide_contexts);
        free(lane->workers);
    }
    caption_cache_free(queue->cache);
    free(queue);
}
