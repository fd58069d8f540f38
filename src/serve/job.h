/* One picture's work, as a connection's thread and a worker share it. */
#ifndef JOB_H
#define JOB_H

#include "serve/catalogue.h"

#include <stdatomic.h>

typedef struct job job;
struct job {
    const request *request;
    served_model *model;
    caption_options *options;
    atomic_bool is_cancelled;
    job *next; /* in the queue */

    pthread_mutex_t lock; /* of the rest */
    pthread_cond_t changed;
    char *unsent; /* text that was written and not yet taken, or NULL */
    bool is_done;
    cJSON *record; /* or NULL, with a failure */
    refusal failure;
};

bool job_init(job *job, const request *request, served_model *model, refusal *refusal);
/* The worker's last touch of the job. With no record, `failure` says why. */
void job_finish(job *job, cJSON *record, const refusal *failure);
/* Waits a moment for news. Says whether the job is done; the caller frees `text`. */
bool job_poll(job *job, char **text);
void job_free(job *job);

/* Captions jobs of one model as a batch, and finishes each. */
enum { MOST_BATCHED = 4 };
void run_jobs(caption_context *context, job *const *jobs, int count);

#endif
