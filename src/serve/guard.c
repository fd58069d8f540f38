#include "serve/guard.h"

#include "platform/sockets.h"

#include <openssl/crypto.h>
#include <string.h>

/* "name:8080" gives "name", and "[::1]:8080" gives "::1". */
static char *without_port(const char *host) {
    if (*host == '[')
        return format("%.*s", (int)strcspn(host + 1, "]"), host + 1);
    return format("%.*s", (int)strcspn(host, ":"), host);
}

/* An origin that was copied from an address bar ends with a slash. */
static bool is_listed(const char *name, const char *list) {
    SCOPED char *names = format("%s", list ? list : "");
    char *rest = NULL;
    for (char *own = strtok_r(names, ", ", &rest); own; own = strtok_r(NULL, ", ", &rest)) {
        size_t length = strlen(own) - (own[strlen(own) - 1] == '/');
        if (length == strlen(name) && strncasecmp(own, name, length) == 0)
            return true;
    }
    return false;
}

/* A site can point a name of its own at this machine. It cannot make an address its own, nor a name
 * with no dot, such as containers call each other by. */
static bool is_our_host(const guard *guard, const char *host) {
    SCOPED char *name = without_port(host);
    address_kind kind = kind_of_address(name);
    if (kind == LOOPBACK_ADDRESS)
        return true;
    if (!guard->is_loopback && (kind == OTHER_ADDRESS || !strchr(name, '.')))
        return true;
    return is_listed(name, "localhost") || is_listed(name, guard->host) ||
           is_listed(name, guard->allowed_hosts);
}

bool guard_allows_site(const guard *guard, const char *host, const char *origin, refusal *refusal) {
    if (host && !is_our_host(guard, host))
        return refuse(refusal, 403, "the Host \"%.100s\" is foreign; --allow-host NAME admits one",
                      host);
    if (!origin || is_listed(origin, guard->allowed_origins))
        return true;
    const char *site = strstr(origin, "://");
    if (!host || !site || strcasecmp(site + strlen("://"), host) != 0)
        return refuse(refusal, 403, "the Origin \"%.100s\" is foreign; --allow-origin admits one",
                      origin);
    return true;
}

bool guard_allows_key(const guard *guard, const char *authorization, refusal *refusal) {
    static const char SCHEME[] = "Bearer ";
    if (!guard->api_key)
        return true;
    if (!authorization || strncasecmp(authorization, SCHEME, strlen(SCHEME)) != 0)
        return refuse(refusal, 401, "give the API key, as \"Authorization: Bearer KEY\"");
    const char *key = authorization + strlen(SCHEME);
    if (strlen(key) != strlen(guard->api_key) || CRYPTO_memcmp(key, guard->api_key, strlen(key)))
        return refuse(refusal, 401, "the API key is wrong");
    return true;
}
