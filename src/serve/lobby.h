/* Keeps track of connections. One is in the lobby until it has sent the headers of a request that
 * we admit, and again after the answer. It is hung up on if it stays too long, or if its place is
 * needed, so that clients which drip bytes cannot keep others out. */
#ifndef LOBBY_H
#define LOBBY_H

#include <stdbool.h>

typedef struct lobby lobby;
typedef struct visitor visitor;

/* NULL if the system refuses a thread. */
lobby *lobby_new(int most_connections, int most_seconds);
/* After every visitor has left. */
void lobby_free(lobby *lobby);

/* The socket must stay open until the visitor leaves. */
visitor *lobby_enter(lobby *lobby, int socket);
void lobby_set_served(lobby *lobby, visitor *visitor, bool is_served);
void lobby_leave(lobby *lobby, visitor *visitor);
/* Whether there are too many connections, even after making what room we could. */
bool lobby_is_overfull(lobby *lobby);

#endif
