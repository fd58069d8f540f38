/* Which path leads to what. */
#ifndef ROUTES_H
#define ROUTES_H

#include "serve/protocol.h"

/* It has a protocol or a listing. */
typedef struct {
    const char *method, *path;
    const protocol *protocol;
    listing *listing;
    bool needs_no_key;
} route;

const route *route_find(const char *method, const char *path, refusal *refusal);
/* In the shape that clients of this path expect. */
cJSON *route_error(const char *path, const refusal *refusal);

#endif
