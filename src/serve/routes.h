/* Which path leads to what. */
#ifndef ROUTES_H
#define ROUTES_H

#include "serve/library.h"

/* It has a protocol, a listing or a call of the library. */
typedef struct {
    const char *method, *path;
    const protocol *protocol;
    listing *listing;
    library_call *of_library;
    bool needs_no_key;
} route;

const route *route_find(const char *method, const char *path, refusal *refusal);
/* In the shape that clients of this path expect. */
cJSON *route_error(const char *path, const refusal *refusal);

#endif
