/* Hands the answer to a library's call to libmicrohttpd. */
#ifndef LIBRARY_RESPOND_H
#define LIBRARY_RESPOND_H

#include "serve/library.h"

#include <microhttpd.h>

/* `library` is NULL if the server has none. */
enum MHD_Result respond_from_library(struct MHD_Connection *connection, library_call *call,
                                     library *library, const incoming *incoming, int idle_seconds);

#endif
