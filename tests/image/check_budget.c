/* Threads never hold more than the budget together, and a claim above it runs alone. */
#include "../check.h"
#include "image/budget.h"

#include <sched.h>
#include <stdatomic.h>

enum { LIMIT = 100, THREADS = 6 };

static budget shared = BUDGET_OF(LIMIT);
static atomic_size_t held;

static void *claim_repeatedly(void *argument) {
    size_t bytes = *(size_t *)argument;
    for (int i = 0; i < 100; i++) {
        budget_claim(&shared, bytes);
        size_t total = atomic_fetch_add(&held, bytes) + bytes;
        CHECK(total <= LIMIT || total == bytes);
        sched_yield();
        held -= bytes;
        budget_release(&shared, bytes);
    }
    return NULL;
}

int main(void) {
    size_t sizes[THREADS] = {10, 30, 45, 60, 99, 500};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, claim_repeatedly, &sizes[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK(shared.claimed == 0);
    return 0;
}
