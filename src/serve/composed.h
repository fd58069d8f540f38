/* The text of a reply that the server puts together: captions, or a filled form. */
#ifndef COMPOSED_H
#define COMPOSED_H

#include "serve/protocol.h"

/* Sets the reply's text from its record, and cuts it at the request's stop texts and limit. */
bool compose_reply(reply *reply, request *request, refusal *refusal);

#endif
