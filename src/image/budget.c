#include "image/budget.h"

void budget_claim(budget *budget, size_t bytes) {
    pthread_mutex_lock(&budget->lock);
    unsigned ticket = budget->next_ticket++;
    while (ticket != budget->serving ||
           (budget->claimed > 0 && budget->claimed + bytes > budget->limit))
        pthread_cond_wait(&budget->changed, &budget->lock);
    budget->claimed += bytes;
    budget->serving++;
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}

void budget_release(budget *budget, size_t bytes) {
    pthread_mutex_lock(&budget->lock);
    budget->claimed -= bytes;
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}
