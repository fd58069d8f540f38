/* What a server needs of sockets. */
#ifndef SOCKETS_H
#define SOCKETS_H

#include <stdbool.h>

typedef struct {
    int socket, port;
    bool is_loopback;
} listener;

/* Port 0 takes any free one. Returns NULL, or the cause of a failure. */
const char *listen_on(const char *host, int port, listener *listener);
bool peer_has_left(int socket);
/* Ends the connection, and wakes any thread that waits on it. The socket stays open. */
void hang_up(int socket);
/* Closing a socket with unread input resets it, and the peer would lose our last answer. */
void discard_input(int socket, int most_seconds);

typedef enum { NO_ADDRESS, LOOPBACK_ADDRESS, OTHER_ADDRESS } address_kind;
/* Of a numeric address. No name is looked up. */
address_kind kind_of_address(const char *text);

#endif
