#include "serve/queue.h"

#include "platform/process.h"

#include <math.h>

enum { QUICK, LANGUAGE, LANE_COUNT };
enum { CACHE_BYTES = 256 * 1000 * 1000, PAUSE_MILLISECONDS = 2 };
/* Texts share their passes over the weights, so even one thread gains by writing several. */
enum { FEWEST_WRITERS = 4, MOST_WRITERS = 16 };
/* A language model pauses for quick work. It earns a second of patience for each second that it
 * runs, and saves no more than this, so a stream of quick work takes at most half of its time. */
static const double MOST_PATIENCE = 2;

typedef struct lane lane;

/* What a worker borrows for a batch. The first free one is taken, so few are ever filled. */
typedef struct {
    caption_context **contexts; /* [models], each made on first need */
    int threads;
    bool is_taken;
} desk;

typedef struct {
    queue *queue;
    lane *lane;
    pthread_t thread;
    job *batch[MOST_BATCHED];
    int batch_size;
} worker;

struct lane {
    worker *workers;
    int worker_count;
    desk *desks;
    int desk_count;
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
    caption_batcher *batcher;
    pthread_mutex_t lock; /* of the rest */
    lane lanes[LANE_COUNT];
    double patience, last_paced; /* in seconds, of all language models together */
    bool is_paused;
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

/* So many of a lane's first jobs have their turn already, though no worker has woken for them. */
static int idle_workers(const lane *lane) {
    return lane->worker_count - lane->busy_workers;
}

static bool check_room(const queue *queue, const lane *lane, refusal *refusal) {
    if (lane->waiting >= queue->most_waiting + idle_workers(lane))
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

static bool must_pause(queue *queue) {
    pthread_mutex_lock(&queue->lock);
    double now = seconds_now(), passed = now - queue->last_paced;
    queue->patience = fmin(MOST_PATIENCE, queue->patience + (queue->is_paused ? -passed : passed));
    queue->last_paced = now;
    bool is_paused = queue->lanes[QUICK].busy_workers > 0 && queue->patience > 0;
    queue->is_paused = is_paused;
    pthread_mutex_unlock(&queue->lock);
    return is_paused;
}

/* Returns the threads that a language model may go on with. */
static int give_way(worker *worker) {
    queue *queue = worker->queue;
    while (!is_abandoned(worker) && must_pause(queue))
        pause_for(PAUSE_MILLISECONDS);
    if (queue->lanes[QUICK].busy_workers > 0)
        return 1;
    int running = worker->lane->busy_workers - caption_batcher_waiting(queue->batcher);
    return MAX(1, queue->threads / MAX(1, running));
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

/* A quick job gets every thread only if it is alone. A language model's pacer shares them out. */
static desk *take_desk(lane *lane) {
    desk *found = lane->desks;
    if (lane->desk_count > lane->worker_count && (lane->busy_workers > 0 || lane->waiting > 0))
        found++;
    while (found->is_taken)
        found++;
    found->is_taken = true;
    return found;
}

/* Returns how many of the batch's first jobs are left unfinished. */
static int run_batch(worker *worker, const desk *desk) {
    queue *queue = worker->queue;
    const served_model *model = worker->batch[0]->model;
    caption_context **context = &desk->contexts[model - queue->catalogue->models];
    caption_error error = {0};
    caption_image_set_threads(desk->threads);
    if (!*context)
        *context = caption_context_new(model->model, desk->threads, &error);
    if (*context) {
        caption_context_set_pacer(*context, pace, worker);
        caption_context_set_cache(*context, queue->cache);
        caption_context_set_batcher(*context, queue->batcher);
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
        desk *desk = take_desk(lane);
        lane->busy_workers++;
        pthread_mutex_unlock(&queue->lock);
        int unfinished = run_batch(worker, desk);
        pthread_mutex_lock(&queue->lock);
        lane->busy_workers--;
        desk->is_taken = false;
        if (lane == &queue->lanes[LANGUAGE] && lane->busy_workers == 0)
            queue->is_paused = false; /* its client may have left during a pause */
        for (int i = 0; i < unfinished; i++)
            change_lane(queue, worker->batch[i]);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

/* ---- The queue's life ---- */

/* Only the first `wide_desks` have every thread. */
static bool start_lane(queue *queue, lane *lane, int workers, int wide_desks,
                       caption_error *error) {
    lane->desk_count = wide_desks < workers ? wide_desks + workers : workers;
    lane->desks = must(calloc(lane->desk_count, sizeof *lane->desks));
    for (int i = 0; i < lane->desk_count; i++)
        lane->desks[i] = (desk){must(calloc(queue->catalogue->count, sizeof(caption_context *))),
                                .threads = i < wide_desks ? queue->threads : 1};
    lane->workers = must(calloc(workers, sizeof *lane->workers));
    for (; lane->worker_count < workers; lane->worker_count++) {
        worker *own = &lane->workers[lane->worker_count];
        *own = (worker){queue, .lane = lane};
        if (pthread_create(&own->thread, NULL, work, own) != 0)
            return FAIL(error, CAPTION_NO_MEMORY, "the system refuses %d threads", queue->threads);
    }
    return true;
}

static bool start(queue *queue, caption_error *error) {
    queue->cache = caption_cache_new(CACHE_BYTES, error);
    queue->batcher = caption_batcher_new(error);
    int writers = MAX(FEWEST_WRITERS, MIN(queue->threads, MOST_WRITERS));
    if (!queue->cache || !queue->batcher ||
        !start_lane(queue, &queue->lanes[QUICK], queue->threads, 1, error) ||
        !start_lane(queue, &queue->lanes[LANGUAGE], writers, writers, error))
        return false;
    /* Now, so that what is wrong with the machine is told at the start. */
    const caption_model *model = queue->catalogue->models[0].model;
    lane *lane = &queue->lanes[caption_model_is_language_model(model) ? LANGUAGE : QUICK];
    lane->desks->contexts[0] = caption_context_new(model, queue->threads, error);
    return lane->desks->contexts[0] != NULL;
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

static void turn_away_waiting(lane *lane) {
    job **link = &lane->first;
    for (int i = 0; *link && i < idle_workers(lane); i++)
        link = &(*link)->next;
    while (*link)
        job_finish(take(lane, link), NULL, &STOPPING);
}

void queue_close(queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->is_closed = true;
    for (lane *lane = queue->lanes; lane < queue->lanes + LANE_COUNT; lane++)
        turn_away_waiting(lane);
    pthread_mutex_unlock(&queue->lock);
    end_lane(queue, &queue->lanes[QUICK]); /* first, since its jobs may yet change lanes */
    end_lane(queue, &queue->lanes[LANGUAGE]);
}

void queue_free(queue *queue) {
    for (lane *lane = queue->lanes; lane < queue->lanes + LANE_COUNT; lane++) {
        for (desk *desk = lane->desks; desk && desk < lane->desks + lane->desk_count; desk++) {
            for (int i = 0; i < queue->catalogue->count; i++)
                caption_context_free(desk->contexts[i]);
            free(desk->contexts);
        }
        free(lane->desks);
        free(lane->workers);
    }
    caption_batcher_free(queue->batcher);
    caption_cache_free(queue->cache);
    free(queue);
}
