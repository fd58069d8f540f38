/* One request's work, as a connection's thread and a worker share it. */
#ifndef JOB_H
#define JOB_H

#include "serve/catalogue.h"

#include <stdatomic.h>

typedef struct {
    int prompt, cached, written; /* the cached are among the prompt's */
} token_counts;

typedef struct job job;
struct job {
    const request *request;
    served_model *model;
    caption_options *options;
    atomic_bool is_cancelled;
    bool is_for_language_model; /* "auto" may find that out only after a look at the picture */
    job *next;                  /* in the queue */
    token_counts tokens;        /* the worker sets these two before it finishes the job */
    bool is_cut;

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

/* Captions jobs of one model as a batch, and finishes each. Those that the context's pacer stopped,
 * though their clients still wait, are left unfinished at the list's start; returns how many. */
enum { MOST_BATCHED = 4 };
int run_jobs(caption_context *context, job **jobs, int count);
/* Whether it is one picture's usual caption. Other work may be long, and a batch ends together. */
bool job_can_share_a_batch(const job *job);

#endif
