#include "serve/lobby.h"

#include "platform/process.h"
#include "platform/sockets.h"
#include "report/text.h"

#include <pthread.h>

struct visitor {
    visitor *next;
    int socket;
    double since; /* when it began to wait */
    bool is_served, is_dismissed;
};

struct lobby {
    int most_connections, most_seconds;
    pthread_t watcher;
    pthread_mutex_t lock; /* of the rest, and of the visitors */
    pthread_cond_t ending;
    visitor *first;
    int count; /* of those that are not dismissed */
    bool is_ending;
};

static bool is_waiting(const visitor *visitor) {
    return !visitor->is_served && !visitor->is_dismissed;
}

static void dismiss(lobby *lobby, visitor *visitor) {
    hang_up(visitor->socket);
    visitor->is_dismissed = true;
    lobby->count--;
}

static void *watch(void *argument) {
    lobby *lobby = argument;
    pthread_mutex_lock(&lobby->lock);
    while (!lobby->is_ending) {
        double too_early = seconds_now() - lobby->most_seconds;
        for (visitor *own = lobby->first; own; own = own->next)
            if (is_waiting(own) && own->since < too_early)
                dismiss(lobby, own);
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec++;
        pthread_cond_timedwait(&lobby->ending, &lobby->lock, &until);
    }
    pthread_mutex_unlock(&lobby->lock);
    return NULL;
}

lobby *lobby_new(int most_connections, int most_seconds) {
    lobby *lobby = must(malloc(sizeof *lobby));
    *lobby = (struct lobby){most_connections, most_seconds, .lock = PTHREAD_MUTEX_INITIALIZER,
                            .ending = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&lobby->watcher, NULL, watch, lobby) == 0)
        return lobby;
    free(lobby);
    return NULL;
}

void lobby_free(lobby *lobby) {
    pthread_mutex_lock(&lobby->lock);
    lobby->is_ending = true;
    pthread_cond_signal(&lobby->ending);
    pthread_mutex_unlock(&lobby->lock);
    pthread_join(lobby->watcher, NULL);
    free(lobby);
}

static void dismiss_longest_waiting(lobby *lobby) {
    visitor *longest = NULL;
    for (visitor *own = lobby->first; own; own = own->next)
        if (is_waiting(own) && (!longest || own->since <= longest->since))
            longest = own;
    if (longest)
        dismiss(lobby, longest);
}

visitor *lobby_enter(lobby *lobby, int socket) {
    visitor *added = must(malloc(sizeof *added));
    pthread_mutex_lock(&lobby->lock);
    if (lobby->count >= lobby->most_connections)
        dismiss_longest_waiting(lobby);
    *added = (visitor){lobby->first, socket, .since = seconds_now()};
    lobby->first = added;
    lobby->count++;
    pthread_mutex_unlock(&lobby->lock);
    return added;
}

void lobby_set_served(lobby *lobby, visitor *visitor, bool is_served) {
    pthread_mutex_lock(&lobby->lock);
    visitor->is_served = is_served;
    visitor->since = seconds_now();
    pthread_mutex_unlock(&lobby->lock);
}

void lobby_leave(lobby *lobby, visitor *visitor) {
    pthread_mutex_lock(&lobby->lock);
    struct visitor **link = &lobby->first;
    while (*link != visitor)
        link = &(*link)->next;
    *link = visitor->next;
    lobby->count -= !visitor->is_dismissed;
    pthread_mutex_unlock(&lobby->lock);
    free(visitor);
}

bool lobby_is_overfull(lobby *lobby) {
    pthread_mutex_lock(&lobby->lock);
    bool is_overfull = lobby->count > lobby->most_connections;
    pthread_mutex_unlock(&lobby->lock);
    return is_overfull;
}
