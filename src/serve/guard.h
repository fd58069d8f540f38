/* Keeps out other sites' pages, and clients without the key. */
#ifndef GUARD_H
#define GUARD_H

#include "serve/request.h"

typedef struct {
    const char *host; /* that it listens on */
    bool is_loopback;
    const char *allowed_hosts;   /* separated by commas, or NULL */
    const char *allowed_origins; /* likewise */
    const char *api_key;         /* or NULL */
} guard;

/* Each takes headers' values, or NULL for one that is absent. */
bool guard_allows_site(const guard *guard, const char *host, const char *origin, refusal *refusal);
bool guard_allows_key(const guard *guard, const char *authorization, refusal *refusal);

#endif
