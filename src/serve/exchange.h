/* One request for a caption, from its body to the last byte of its answer. */
#ifndef EXCHANGE_H
#define EXCHANGE_H

#include "serve/protocol.h"
#include "serve/queue.h"

typedef struct {
    const protocol *protocol;
    queue *queue;
    int socket, most_wait; /* in seconds */
    request request;
    job job;
    reply reply;
    double start;
    char *new_text; /* that the stream has yet to send */
    bool is_working, has_sent_text, has_ended;
    refusal failure; /* with a status, once the work has failed */
} exchange;

/* Set the first four members. Returns once there is something to send: a stream's first words, or
 * all of another answer. Until then a failure can still have its own status. */
bool exchange_start(exchange *exchange, catalogue *catalogue, const incoming *incoming,
                    refusal *refusal);
/* Waits for a stream's next part, and prints it. False once there are no more. */
bool exchange_stream(exchange *exchange, buffer *stream);
/* Cancels any work that is left. */
void exchange_free(exchange *exchange);

#endif
