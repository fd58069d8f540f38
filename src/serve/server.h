/* HTTP, with a thread for each connection. Those threads only read, wait and write. */
#ifndef SERVER_H
#define SERVER_H

#include "serve/guard.h"
#include "serve/library.h"
#include "serve/queue.h"

typedef struct {
    int socket; /* listening; the server closes it */
    guard guard;
    int most_megabytes, idle_seconds, wait_seconds;
    library *library; /* or NULL */
} server_settings;

typedef struct server server;

/* NULL if the system refuses. */
server *server_start(const server_settings *settings, catalogue *catalogue, queue *queue);
/* Closes the queue, and returns once what was running has been answered. */
void server_stop(server *server);

#endif
