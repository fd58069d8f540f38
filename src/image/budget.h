/* A number of bytes that threads share. A claim above the whole budget runs alone. */
#ifndef BUDGET_H
#define BUDGET_H

#include <pthread.h>
#include <stddef.h>

typedef struct {
    size_t limit, claimed;
    unsigned next_ticket,
        serving; /* claims are met in order, so small ones cannot starve a large */
    pthread_mutex_t lock;
    pthread_cond_t changed;
} budget;

#define BUDGET_OF(bytes)                                                                           \
    { .limit = (bytes), .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER }

void budget_claim(budget *budget, size_t bytes);
void budget_release(budget *budget, size_t bytes);

#endif
