#include "generate/batcher.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RUNS = 32 }; /* in a pass; later seats wait until there is room */

struct caption_batcher {
    pthread_mutex_t lock;
    pthread_cond_t all_ready, passed;
    seat *first; /* the oldest; a model's first seat makes its passes */
    atomic_int waiting;
};

caption_batcher *caption_batcher_new(caption_error *error) {
    caption_batcher *batcher = calloc(1, sizeof *batcher);
    if (!batcher) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    pthread_mutex_init(&batcher->lock, NULL);
    pthread_cond_init(&batcher->all_ready, NULL);
    pthread_cond_init(&batcher->passed, NULL);
    return batcher;
}

void caption_batcher_free(caption_batcher *batcher) {
    if (!batcher)
        return;
    pthread_cond_destroy(&batcher->all_ready);
    pthread_cond_destroy(&batcher->passed);
    pthread_mutex_destroy(&batcher->lock);
    free(batcher);
}

int caption_batcher_waiting(const caption_batcher *batcher) {
    return batcher->waiting;
}

/* ---- These are called with the lock held. ---- */

/* Where the seat is linked from, or else the list's end. */
static seat **link_to(const seat *wanted) {
    seat **link = &wanted->batcher->first;
    while (*link && *link != wanted)
        link = &(*link)->next;
    return link;
}

/* The first from here on that is for the same model. */
static seat *fellow(const seat *own, seat *from) {
    while (from && from->spec != own->spec)
        from = from->next;
    return from;
}

static seat *leader_of(const seat *own) {
    return fellow(own, own->batcher->first);
}

static bool all_are_ready(const seat *own) {
    for (seat *other = leader_of(own); other; other = fellow(own, other->next))
        if (!other->runs)
            return false;
    return true;
}

/* No seat that waits can leave, and new ones come at the end, so the list's start stays as it is
 * while the lock is let go. */
static bool lead_pass(seat *leader) {
    caption_batcher *batcher = leader->batcher;
    llama_run runs[MOST_RUNS];
    int count = 0, seats = 0;
    for (seat *own = leader; own && count + own->count <= MOST_RUNS; own = fellow(own, own->next)) {
        memcpy(runs + count, own->runs, own->count * sizeof *runs);
        count += own->count;
        seats++;
    }
    batcher->waiting--;
    pthread_mutex_unlock(&batcher->lock);
    bool may_go_on = llama_read_runs(leader->llama, runs, count, seats > 1);
    pthread_mutex_lock(&batcher->lock);
    batcher->waiting -= seats - 1;
    for (seat *own = leader; seats-- > 0; own = fellow(own, own->next))
        own->runs = NULL;
    pthread_cond_broadcast(&batcher->passed);
    return may_go_on;
}

/* ---- A seat's way ---- */

int seat_take(seat *own, int count) {
    if (!own->batcher) {
        own->count = count;
        return count;
    }
    pthread_mutex_lock(&own->batcher->lock);
    *link_to(own) = own;
    own->count = count;
    int booked = 0;
    for (seat *other = leader_of(own); other; other = fellow(own, other->next))
        booked += other->count;
    pthread_mutex_unlock(&own->batcher->lock);
    return booked;
}

bool seat_read(seat *own, const llama_run *runs) {
    caption_batcher *batcher = own->batcher;
    if (!batcher)
        return llama_read_runs(own->llama, runs, own->count, false);
    if (!pool_may_go_on(own->pool))
        return false;
    bool may_go_on = true;
    pthread_mutex_lock(&batcher->lock);
    own->runs = runs;
    batcher->waiting++;
    if (all_are_ready(own))
        pthread_cond_broadcast(&batcher->all_ready);
    while (own->runs) {
        if (leader_of(own) != own)
            pthread_cond_wait(&batcher->passed, &batcher->lock);
        else if (!all_are_ready(own))
            pthread_cond_wait(&batcher->all_ready, &batcher->lock);
        else
            may_go_on = lead_pass(own);
    }
    pthread_mutex_unlock(&batcher->lock);
    return may_go_on;
}

void seat_leave(seat *own) {
    caption_batcher *batcher = own->batcher;
    if (!batcher || own->count == 0)
        return;
    pthread_mutex_lock(&batcher->lock);
    *link_to(own) = own->next;
    pthread_cond_broadcast(&batcher->passed); /* one of those may now be the leader */
    pthread_cond_broadcast(&batcher->all_ready);
    pthread_mutex_unlock(&batcher->lock);
}
