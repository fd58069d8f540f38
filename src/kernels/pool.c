#include "kernels/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Layers follow each other within microseconds, sooner than a sleeping thread wakes. */
enum { SPINS_BEFORE_YIELD = 500, SPINS_BEFORE_SLEEP = 1500 };

struct pool {
    pool_task *run;
    void *job;
    int tasks;
    /* Claiming counts down, so a late thread can only ever claim a task of the current job. */
    atomic_int unclaimed;
    atomic_int unfinished;
    atomic_int sleepers;
    atomic_int numbered;
    atomic_bool closing;
    pthread_mutex_t lock;
    pthread_cond_t wake, widened;
    pool_pacer *pacer;
    void *pacer_data;
    atomic_int width; /* threads from this number on are set aside */
    int worker_count;
    pthread_t workers[];
};

static void relax(int spins) {
    if (spins >= SPINS_BEFORE_YIELD) {
        sched_yield();
        return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void drain(pool *pool, int thread) {
    int left = pool->unclaimed;
    while (left > 0) {
        if (!atomic_compare_exchange_weak(&pool->unclaimed, &left, left - 1))
            continue;
        pool->run(pool->job, pool->tasks - left, thread);
        pool->unfinished--;
        left = pool->unclaimed;
    }
}

static bool is_idle(pool *pool) {
    return pool->unclaimed == 0 && !pool->closing;
}

static void wait_for_work(pool *pool) {
    for (int spins = 0; spins < SPINS_BEFORE_SLEEP; spins++) {
        if (!is_idle(pool))
            return;
        relax(spins);
    }
    pthread_mutex_lock(&pool->lock);
    pool->sleepers++;
    while (is_idle(pool))
        pthread_cond_wait(&pool->wake, &pool->lock);
    pool->sleepers--;
    pthread_mutex_unlock(&pool->lock);
}

static void wait_while_set_aside(pool *pool, int thread) {
    if (thread < pool->width)
        return;
    pthread_mutex_lock(&pool->lock);
    while (thread >= pool->width)
        pthread_cond_wait(&pool->widened, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

static void set_width(pool *pool, int width) {
    if (atomic_exchange(&pool->width, width) >= width)
        return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->widened);
    pthread_mutex_unlock(&pool->lock);
}

static void *work(void *argument) {
    pool *pool = argument;
    int thread = ++pool->numbered;
    while (!pool->closing) {
        drain(pool, thread);
        wait_for_work(pool);
        wait_while_set_aside(pool, thread);
    }
    return NULL;
}

static void wake_workers(pool *pool) {
    if (pool->sleepers == 0)
        return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
}

pool *pool_new(int threads) {
    pool *pool = calloc(1, sizeof *pool + (size_t)threads * sizeof pool->workers[0]);
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
    pthread_cond_init(&pool->widened, NULL);
    pool->width = threads;
    /* If the system refuses a thread, the others do its share. */
    while (pool->worker_count < threads - 1 &&
           pthread_create(&pool->workers[pool->worker_count], NULL, work, pool) == 0)
        pool->worker_count++;
    return pool;
}

void pool_free(pool *pool) {
    if (!pool)
        return;
    pool->closing = true;
    set_width(pool, pool_size(pool));
    wake_workers(pool);
    for (int i = 0; i < pool->worker_count; i++)
        pthread_join(pool->workers[i], NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_cond_destroy(&pool->widened);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

int pool_size(const pool *pool) {
    return pool ? pool->worker_count + 1 : 1;
}

void pool_set_pacer(pool *pool, pool_pacer *pacer, void *data) {
    pool->pacer = pacer;
    pool->pacer_data = data;
    set_width(pool, pool_size(pool));
}

bool pool_may_go_on(pool *pool) {
    if (!pool || !pool->pacer)
        return true;
    int width = pool->pacer(pool->pacer_data);
    if (width > 0)
        set_width(pool, width);
    return width > 0;
}

void pool_run(pool *pool, pool_task *run, void *job, int tasks) {
    if (!pool || pool->worker_count == 0 || tasks == 1) {
        for (int task = 0; task < tasks; task++)
            run(job, task, 0);
        return;
    }
    pool->run = run;
    pool->job = job;
    pool->tasks = tasks;
    pool->unfinished = tasks;
    pool->unclaimed = tasks;
    wake_workers(pool);
    drain(pool, 0);
    for (int spins = 0; pool->unfinished > 0; spins += spins < SPINS_BEFORE_YIELD)
        relax(spins);
}
