/* A pool of threads that share numbered tasks. */
#ifndef POOL_H
#define POOL_H

#include <stdbool.h>

typedef struct pool pool;
/* `thread` runs from 0, the caller, to one less than the pool's size. */
typedef void pool_task(void *job, int task, int thread);

pool *pool_new(int threads);
void pool_free(pool *pool);
int pool_size(const pool *pool);
/* Returns when all the tasks are done. Without a pool, the caller does them all. */
void pool_run(pool *pool, pool_task *run, void *job, int tasks);

/* Returns the most threads that the pool may use from now on, or 0 if its work is to stop. */
typedef int pool_pacer(void *data);
void pool_set_pacer(pool *pool, pool_pacer *pacer, void *data);
/* Long work asks this between its steps. It may have to wait for the answer. */
bool pool_may_go_on(pool *pool);

#endif
