/* Jobs wait here, in order, for a worker. A language model's jobs have a lane of their own, so that
 * they never hold up a captioner's. Each worker of a lane takes a batch at a time. */
#ifndef QUEUE_H
#define QUEUE_H

#include "serve/job.h"

typedef struct queue queue;

/* `most_waiting` holds for each lane. */
queue *queue_new(catalogue *catalogue, int threads, int most_waiting, caption_error *error);
/* Whether a quick job would be taken now, so that a body need not be read in vain. */
bool queue_has_room(queue *queue, refusal *refusal);
bool queue_add(queue *queue, job *job, refusal *refusal);
/* Fails a job that is still waiting. One that a worker has is left alone. */
void queue_withdraw(queue *queue, job *job, const refusal *reason);
/* Fails the waiting jobs and all later ones, and returns once the running ones are done. */
void queue_close(queue *queue);
void queue_free(queue *queue);

#endif
