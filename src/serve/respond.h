/* Hands an answer to libmicrohttpd. */
#ifndef RESPOND_H
#define RESPOND_H

#include "serve/exchange.h"
#include "serve/page.h"

#include <microhttpd.h>

/* Frees the value. */
enum MHD_Result respond_with_json(struct MHD_Connection *connection, int status, cJSON *value);
/* Frees the bytes. A browser may keep lasting ones, but a proxy may not. */
enum MHD_Result respond_with_bytes(struct MHD_Connection *connection, const char *type, char *bytes,
                                   size_t size, bool are_lasting);
enum MHD_Result respond_with_file(struct MHD_Connection *connection, const page_file *file);
/* Tells a browser that its page may send the request that it asks about. */
enum MHD_Result respond_to_preflight(struct MHD_Connection *connection);
/* The exchange must last until the request is completed. */
enum MHD_Result respond_with_stream(struct MHD_Connection *connection, exchange *exchange,
                                    int idle_seconds);

/* The time that a client waits for us is not its idle time: 0 stops that clock. */
void set_idle_limit(struct MHD_Connection *connection, int seconds);

#endif
